// Routes malloc and free in device code to the device runtime.

#ifndef CUDASAN_PASSES_CALLS_DEVICEHEAP_H
#define CUDASAN_PASSES_CALLS_DEVICEHEAP_H

#include "passes/calls/Frames.h"
#include "passes/support/Config.h"

namespace cudasan {

// Call it before the optimizer. It hides what these functions do, so that no
// block is elided and no access to one is folded or dropped.
void protectHeapCalls(llvm::Module &M, const Config &Cfg);

// Defines abi::UsesHeapName if M allocates.
void markHeapUse(llvm::Module &M);

// CUDA's free, or null if M does not use it.
llvm::Function *heapFree(llvm::Module &M);

void redirectHeapCalls(llvm::Function &F, const FunctionFrame &Frame,
                       DescriptorTable &Descriptors, const Config &Cfg);

// Its first argument is then the size.
bool allocatesFromHeap(const llvm::CallInst &Call);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_DEVICEHEAP_H
