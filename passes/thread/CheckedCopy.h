// Gives a function a second copy of its body, for the blocks that cuda-race and
// cuda-sync check. Other blocks run the first, and pay only for one branch.

#ifndef CUDASAN_PASSES_THREAD_CHECKEDCOPY_H
#define CUDASAN_PASSES_THREAD_CHECKEDCOPY_H

#include "passes/check/Instrumenter.h"

namespace cudasan::thread {

// Call it after the function's other checks are in, which then come first.
void addCheckedCopy(const FunctionContext &Context);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_CHECKEDCOPY_H
