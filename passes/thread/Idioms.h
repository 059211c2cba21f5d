// Finds the plain accesses that programs use beside atomics and fences.

#ifndef CUDASAN_PASSES_THREAD_IDIOMS_H
#define CUDASAN_PASSES_THREAD_IDIOMS_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Function.h"

namespace cudasan::thread {

using InstructionSet = llvm::SmallPtrSet<const llvm::Instruction *, 16>;

// The loads from which an atomic on the same array may follow, with no barrier
// between. A stale value there only costs an attempt.
InstructionSet findGuards(llvm::Function &F);

// The stores that may be a thread's first access after a fence, and so a flag.
InstructionSet findStoresAfterFences(llvm::Function &F);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_IDIOMS_H
