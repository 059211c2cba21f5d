// Moves loads up past the stores to their neighbours. A store to memory that
// was just read must wait for a checkpoint, so an unrolled `A[I] += X` would
// otherwise get a branch and a cold block for each element.

#ifndef CUDASAN_PASSES_UNINIT_CLUSTERLOADS_H
#define CUDASAN_PASSES_UNINIT_CLUSTERLOADS_H

#include "llvm/IR/Function.h"

namespace cudasan::uninit {

void clusterLoads(llvm::Function &F);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_CLUSTERLOADS_H
