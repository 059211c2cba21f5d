// The poison is a NaN, and arithmetic passes a NaN on. So one test of a sum can
// stand for the tests of all the floats that were loaded for it.

#ifndef CUDASAN_PASSES_UNINIT_NANSINKS_H
#define CUDASAN_PASSES_UNINIT_NANSINKS_H

#include "llvm/IR/Instructions.h"

namespace cudasan::uninit {

// Returns sinks: values of which at least one is a NaN if any of Loads is. They
// come before End, and there are as few as a greedy choice gives.
llvm::SmallVector<llvm::Value *>
findNaNSinks(llvm::ArrayRef<llvm::LoadInst *> Loads, llvm::Instruction &End);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_NANSINKS_H
