// An int index that overflows may wrap back into its array, and so pass its
// check. The back end computes such products in 64 bits when it optimizes. This
// file does the same for unoptimized code, where the bug would otherwise
// vanish.

#ifndef CUDASAN_PASSES_BOUNDS_WIDEINDICES_H
#define CUDASAN_PASSES_BOUNDS_WIDEINDICES_H

#include "llvm/IR/Function.h"

namespace cudasan {

// An index that does not overflow keeps its value.
void widenIndices(llvm::Function &F);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_WIDEINDICES_H
