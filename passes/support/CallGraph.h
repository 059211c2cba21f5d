// Which device functions call which.

#ifndef CUDASAN_PASSES_SUPPORT_CALLGRAPH_H
#define CUDASAN_PASSES_SUPPORT_CALLGRAPH_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

namespace cudasan {

// F, and the functions with a body that it reaches through direct calls.
llvm::SmallVector<llvm::Function *> reachedFrom(llvm::Function &F);

bool hasIndirectCall(const llvm::Function &F);

// For a function that gets checks, which use the runtime's memory and may not
// return. It changes the calls of F too.
void dropEffectPromises(llvm::Function &F);

// The functions that may call themselves, even through a function pointer.
llvm::SmallPtrSet<const llvm::Function *, 4> findRecursive(llvm::Module &M);

// Whether Holds is true of an instruction in one of the functions.
template <class Test>
bool anyIn(llvm::ArrayRef<llvm::Function *> All, Test Holds) {
  return any_of(
      All, [&](llvm::Function *F) { return any_of(instructions(*F), Holds); });
}

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_CALLGRAPH_H
