// The parts of the fast path's test, which decides on a checkpoint's cold
// block.

#ifndef CUDASAN_PASSES_UNINIT_POISONTEST_H
#define CUDASAN_PASSES_UNINIT_POISONTEST_H

#include "llvm/IR/IRBuilder.h"

namespace cudasan::uninit {

// Joins each match where it is made. ptxas compares a value where its match is
// first used, and would hold every value in a register until then.
llvm::Value *emitEarlyOr(llvm::IRBuilderBase &B,
                         llvm::ArrayRef<llvm::Value *> Matches);

// Returns whether Hint holds, and then what Confirm emits.
llvm::Value *emitInTwoSteps(llvm::IRBuilderBase &B, llvm::Instruction &Before,
                            llvm::Value *Hint, uint32_t Rarity,
                            llvm::function_ref<llvm::Value *()> Confirm);

// Empty unless they would save tests.
llvm::SmallVector<llvm::Value *>
chooseWitnesses(llvm::ArrayRef<llvm::LoadInst *> Loads,
                llvm::Instruction &Before);

// The program's own NaNs must not lead to the cold block, so when a witness is
// one, the floats are read again and compared.
llvm::Value *emitFloatTests(llvm::IRBuilderBase &B, llvm::Instruction &Before,
                            llvm::ArrayRef<llvm::LoadInst *> Loads,
                            llvm::ArrayRef<llvm::Value *> Witnesses);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_POISONTEST_H
