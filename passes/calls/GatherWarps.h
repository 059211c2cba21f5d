// Brings a warp together before each barrier that is not aligned.
//
// A call of the runtime may yield, which lets the other lanes run ahead to the
// next barrier. Where ptxas compiles each function on its own, its code for a
// split warp at such a barrier can let lanes through early, if those behind
// still branch on their way. Its code for __syncwarp has no such fault.

#ifndef CUDASAN_PASSES_CALLS_GATHERWARPS_H
#define CUDASAN_PASSES_CALLS_GATHERWARPS_H

#include "llvm/IR/Module.h"

namespace cudasan {

// The barrier waits for the whole warp anyway, so this adds no order.
void gatherWarps(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_GATHERWARPS_H
