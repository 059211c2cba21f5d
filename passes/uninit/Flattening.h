// Takes loads out from under short branches while a direct copy's values are
// tracked.
//
// A test for poison waits for its loads, and each block ends with one. ptxas
// would have predicated these branches, and let the loads around them overlap.

#ifndef CUDASAN_PASSES_UNINIT_FLATTENING_H
#define CUDASAN_PASSES_UNINIT_FLATTENING_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ValueHandle.h"

namespace cudasan::uninit {

// Loads that are no longer under their branch, but may run only if their guard
// is true.
using GuardedLoads = llvm::DenseMap<llvm::LoadInst *, llvm::WeakTrackingVH>;

// Only loads that the host proves are hoisted. Nothing may clone or move them
// until restoreGuards has run.
GuardedLoads flattenLoads(llvm::Function &Copy);

void restoreGuards(llvm::Function &F, const GuardedLoads &Loads);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_FLATTENING_H
