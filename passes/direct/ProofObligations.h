// Finds the accesses that the host can prove legal for a whole launch (see
// runtime/abi/Direct.h).

#ifndef CUDASAN_PASSES_DIRECT_PROOFOBLIGATIONS_H
#define CUDASAN_PASSES_DIRECT_PROOFOBLIGATIONS_H

#include "runtime/abi/Direct.h"

#include "passes/support/Config.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace cudasan::direct {

// Marks those accesses, and keeps the claims with the kernel. Call it before
// loops are unrolled in part, which hides their limits. An access that later
// loses its mark is merely checked.
void makeClaims(llvm::Function &Kernel, const llvm::LoopInfo &LI,
                const llvm::DominatorTree &DT, const Config &Cfg);

struct Claims {
  llvm::StringRef Nodes, Steps;
};

// Also takes the marks off the kernel.
Claims takeClaims(llvm::Function &Kernel);

// If access number Index of I is claimed for Size bytes, its alignment.
llvm::MaybeAlign claimedAlignment(const llvm::Instruction &I, unsigned Index,
                                  uint64_t Size);
// For an instruction that takes over one access of another.
void moveClaim(const llvm::Instruction &From, unsigned Index,
               llvm::Instruction &To);

} // namespace cudasan::direct

#endif // CUDASAN_PASSES_DIRECT_PROOFOBLIGATIONS_H
