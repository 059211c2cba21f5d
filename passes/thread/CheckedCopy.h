// Gives a function a second copy of its body, for the blocks that cuda-race and
// cuda-sync check. Other blocks run the first, and pay only for one branch.

#ifndef CUDASAN_PASSES_THREAD_CHECKEDCOPY_H
#define CUDASAN_PASSES_THREAD_CHECKEDCOPY_H

#include "passes/check/Instrumenter.h"

namespace cudasan::thread {

// Call this after the function's other checks are in, so that the copy has them
// too and they run before its hooks.
void addCheckedCopy(const FunctionContext &Context);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_CHECKEDCOPY_H
