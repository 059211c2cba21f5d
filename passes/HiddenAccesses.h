// Lets accessesOf see what inline PTX and NVVM intrinsics touch, and where a
// pointer into another block's shared memory was mapped from.

#ifndef CUDASAN_PASSES_HIDDENACCESSES_H
#define CUDASAN_PASSES_HIDDENACCESSES_H

#include "passes/AccessNotes.h"

namespace cudasan {

// Call it before anything follows pointers, and eraseNotes when the checks are
// in. It may inline functions and erase them.
void exposeHiddenAccesses(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_HIDDENACCESSES_H
