// Recognizes the shapes of code in which an unwritten value is copied, has its
// bits set, or does not affect the result. They must be found in unoptimized
// code too.

#ifndef CUDASAN_PASSES_UNINIT_IDIOMS_H
#define CUDASAN_PASSES_UNINIT_IDIOMS_H

#include "llvm/IR/Instructions.h"

namespace cudasan::uninit {

// Whether A and B are the same expression. Memory may have changed between
// their loads.
bool isSameExpression(llvm::Value *A, llvm::Value *B);

// For llvm::PatternMatch.
struct SameExpressionAs {
  llvm::Value *Other;

  bool match(llvm::Value *V) const { return isSameExpression(V, Other); }
};

// Whether Op's result, with more bits set or cleared, takes the place of its
// operand Word: in the object that Word was loaded from, or in a loop's phi.
bool isWrittenBack(llvm::Instruction &Op, llvm::Value *Word);

// Whether `Word & Other` or `Word | Other` may be how the program sets bits of
// Word. A value that is loaded only to be merged into another is not updated.
bool mayUpdate(llvm::Instruction &Op, llvm::Value *Word);

// Whether the result of U's user may hold the operand's bits unchanged, as
// against being computed from them. This must agree with propagate().
bool mayMove(const llvm::Use &U);

// If I is the minimum or maximum of A and B, returns the extreme value with
// which either decides the result.
llvm::Constant *matchMinMax(llvm::Instruction &I, llvm::Value *&A,
                            llvm::Value *&B);

// Whether this operand of an `or` is `Word & ~Mask`, or `Word << Count` where
// the result replaces Word.
bool makesRoomForField(llvm::Instruction &Or, llvm::Value *Operand);

// Whether Compare tests what a compare-and-swap found against what it expected.
bool testsSwap(llvm::ICmpInst &Compare);

bool isStoredUnchanged(llvm::Instruction &Load);

// Whether I stores to a local that only a debugger reads.
bool isStoreForDebugger(const llvm::Instruction &I);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_IDIOMS_H
