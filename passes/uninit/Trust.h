// Decides which objects a direct copy's fast body takes to be written, and on
// what premises (see runtime/abi/Direct.h). There are three kinds:
//
// - The allocation of a pointer argument, if its marks are saturated.
// - A local or shared variable whose accesses are all oblivious. If one launch
//   has read no poison from it, a repeat of that launch reads none.
// - One that holds no poison at first, or that only a library reads.
//
// None is trusted if the kernel may store in it a value from untrusted memory.

#ifndef CUDASAN_PASSES_UNINIT_TRUST_H
#define CUDASAN_PASSES_UNINIT_TRUST_H

#include "passes/uninit/CodeOrigin.h"
#include "runtime/abi/Direct.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace cudasan::uninit {

struct Trust {
  llvm::SmallVector<abi::Premise> Premises;
  // The instructions that access only trusted objects, and those that may
  // access others.
  llvm::SmallVector<llvm::Instruction *> Untested, Tested;
  // The stores that poison trusted locals.
  llvm::SmallVector<llvm::Instruction *> Fills;
  llvm::SmallPtrSet<const llvm::Value *, 4> SharedVariables;
};

// Empty if the kernel may put unwritten values where the analysis cannot see.
std::optional<Trust> findTrust(llvm::Function &Copy,
                               const llvm::DominatorTree &DT,
                               const llvm::LoopInfo &LI, const Config &Cfg);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_TRUST_H
