// Tells ptxas which blocks are cold.
//
// ptxas knows nothing of branch weights. Left alone, it makes room for the slow
// path's registers by spilling on the fast path. Given frequencies, it has the
// slow path save and restore them.

#ifndef CUDASAN_PASSES_TUNING_BLOCKFREQUENCIES_H
#define CUDASAN_PASSES_TUNING_BLOCKFREQUENCIES_H

#include "llvm/IR/PassManager.h"

namespace cudasan {

// Call this last: the annotations would get in the way of further optimization.
void annotateBlockFrequencies(llvm::Module &M,
                              llvm::FunctionAnalysisManager &FAM);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_BLOCKFREQUENCIES_H
