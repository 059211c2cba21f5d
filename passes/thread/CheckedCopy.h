// Gives a function a second copy of its body, for the blocks that cuda-race and
// cuda-sync check. Other blocks run the first, and pay only for one branch.

#ifndef CUDASAN_PASSES_THREAD_CHECKEDCOPY_H
#define CUDASAN_PASSES_THREAD_CHECKEDCOPY_H

#include "passes/calls/Frames.h"

namespace cudasan::thread {

// Call it after the function's other checks are in, which then come first.
void addCheckedCopy(llvm::Function &F, const FunctionBoundary &Boundary,
                    const FunctionFrame &Frame, DescriptorTable &Descriptors);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_CHECKEDCOPY_H
