// Lets accessesOf see what inline PTX and NVVM intrinsics touch, and where a
// pointer into another block's shared memory was mapped from.

#ifndef CUDASAN_PASSES_PTX_HIDDENACCESSES_H
#define CUDASAN_PASSES_PTX_HIDDENACCESSES_H

#include "passes/access/AccessNotes.h"

#include "llvm/IR/ValueHandle.h"

namespace cudasan {

// Call this before anything follows pointers, and call eraseNotes once the
// checks are in. It may inline functions and erase them.
void exposeHiddenAccesses(llvm::Module &M);

// The accesses that exposeHiddenAccesses will find in Call, if all are
// ordinary. The caller must delete the instructions that are added to Emitted.
llvm::SmallVector<Access, 2>
previewHiddenAccesses(llvm::CallInst &Call,
                      llvm::SmallVectorImpl<llvm::WeakTrackingVH> &Emitted);

} // namespace cudasan

#endif // CUDASAN_PASSES_PTX_HIDDENACCESSES_H
