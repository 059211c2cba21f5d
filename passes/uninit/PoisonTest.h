// The parts of the fast path's test, which decides on a checkpoint's cold
// block.

#ifndef CUDASAN_PASSES_UNINIT_POISONTEST_H
#define CUDASAN_PASSES_UNINIT_POISONTEST_H

#include "llvm/IR/IRBuilder.h"

namespace cudasan::uninit {

// Ors the matches together, each right where it is made. ptxas compares a value
// where its match is first used, and would otherwise hold every value in a
// register until the checkpoint.
llvm::Value *emitEarlyOr(llvm::IRBuilderBase &B,
                         llvm::ArrayRef<llvm::Value *> Matches);

// Returns Hint && Confirm(), where Confirm's code runs only if Hint holds. Hint
// is expected to hold once in Rarity times.
llvm::Value *emitInTwoSteps(llvm::IRBuilderBase &B, llvm::Value *Hint,
                            uint32_t Rarity,
                            llvm::function_ref<llvm::Value *()> Confirm);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_POISONTEST_H
