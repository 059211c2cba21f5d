// Finds the accesses that the host can prove legal for a whole launch. Each
// becomes a proof obligation in the kernel's plan (see runtime/abi/Direct.h),
// and the kernel's direct copy does not check it.

#ifndef CUDASAN_PASSES_DIRECT_PROOFOBLIGATIONS_H
#define CUDASAN_PASSES_DIRECT_PROOFOBLIGATIONS_H

#include "passes/support/Config.h"
#include "runtime/abi/Direct.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace cudasan::direct {

// Tags those accesses, and attaches the obligations to the kernel. Call this
// before loops are partly unrolled, which hides their limits. An access that
// later loses its tag is merely checked.
void recordObligations(llvm::Function &Kernel, const llvm::LoopInfo &LI,
                       const llvm::DominatorTree &DT, const Config &Cfg);

struct ProofObligations {
  llvm::StringRef Nodes, Steps;
};

// Returns the kernel's obligations, and erases their tags from the kernel.
ProofObligations takeObligations(llvm::Function &Kernel);

// If the host proves access number Index of I for at least Size bytes, the
// alignment that it proves.
llvm::MaybeAlign provenAlignment(const llvm::Instruction &I, unsigned Index,
                                 uint64_t Size);
// To replaces access number Index of From, and inherits its obligation.
void moveObligation(const llvm::Instruction &From, unsigned Index,
                    llvm::Instruction &To);

} // namespace cudasan::direct

#endif // CUDASAN_PASSES_DIRECT_PROOFOBLIGATIONS_H
