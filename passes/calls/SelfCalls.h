// Keeps functions from calling themselves directly, which ptxas miscompiles.
//
// When ptxas compiles each function on its own, as checked code needs, it takes
// all values of a function that calls itself to be the same across a warp. It
// then leaves out the points where lanes reconverge, and keeps one lane's
// values for all. A cycle of two functions is compiled correctly.

#ifndef CUDASAN_PASSES_CALLS_SELFCALLS_H
#define CUDASAN_PASSES_CALLS_SELFCALLS_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Sends each function's calls to itself through a function that forwards them.
// Nothing may inline afterwards.
void forwardSelfCalls(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_SELFCALLS_H
