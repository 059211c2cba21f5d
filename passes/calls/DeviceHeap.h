// Routes malloc and free in device code to the device runtime.

#ifndef CUDASAN_PASSES_CALLS_DEVICEHEAP_H
#define CUDASAN_PASSES_CALLS_DEVICEHEAP_H

#include "passes/calls/Frames.h"
#include "passes/support/Config.h"

namespace cudasan {

// Call this before the optimizer. It hides what malloc and free do, so that no
// heap block is elided and no access to a block is folded or dropped.
void protectHeapCalls(llvm::Module &M, const Config &Cfg);

// Defines abi::UsesHeapName if M allocates.
void markHeapUse(llvm::Module &M);

// CUDA's free, or null if M does not use it.
llvm::Function *heapFree(llvm::Module &M);

void redirectHeapCalls(llvm::Function &F, const FunctionFrame &Frame,
                       DescriptorTable &Descriptors, const Config &Cfg);

// If Call allocates, its first argument is the size.
bool allocatesFromHeap(const llvm::CallInst &Call);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_DEVICEHEAP_H
