// Recomputes addresses that checks would otherwise keep in registers, leaving
// ptxas too few to let loads overlap. Fixed holds the values that ptxas can
// compute afresh, which cost nothing to keep.

#ifndef CUDASAN_PASSES_TUNING_COLDADDRESSES_H
#define CUDASAN_PASSES_TUNING_COLDADDRESSES_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Function.h"

namespace cudasan {

// Recomputes, in each cold block, the addresses that it needs after their
// access.
void recomputeColdAddresses(
    llvm::Function &F, llvm::ArrayRef<llvm::BasicBlock *> Cold,
    const llvm::SmallPtrSetImpl<const llvm::Value *> &Fixed);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_COLDADDRESSES_H
