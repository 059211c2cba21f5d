// Finds the kernels whose blocks may wait for each other, or for another grid.

#ifndef CUDASAN_PASSES_CALLS_POLLING_H
#define CUDASAN_PASSES_CALLS_POLLING_H

#include "llvm/IR/Function.h"

namespace cudasan {

// Whether the kernel may read global memory in a loop until another thread
// changes it, as a grid's barrier, a queue or a lock does. In doubt, the answer
// is yes.
bool mayWaitForOtherBlocks(llvm::Function &Kernel);

// Names the polling kernels to the host runtime, under abi::PollsPrefix.
void markPollingKernels(llvm::Module &M);

// Whether I itself may be such a wait. Repeats says that it is in a loop.
bool mayPoll(llvm::Instruction &I, bool Repeats);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_POLLING_H
