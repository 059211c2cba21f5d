// An int index that overflows may wrap back into its array, and so pass its
// check. The back end computes such products in 64 bits when it optimizes. This
// does so for unoptimized code, where the bug would otherwise vanish.

#ifndef CUDASAN_PASSES_BOUNDS_WIDEINDICES_H
#define CUDASAN_PASSES_BOUNDS_WIDEINDICES_H

#include "llvm/IR/Function.h"

namespace cudasan {

// Changes no index that keeps its promise not to wrap.
void widenIndices(llvm::Function &F);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_WIDEINDICES_H
