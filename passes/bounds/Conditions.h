// The fast checks: conditions that hold if a range is legal.

#ifndef CUDASAN_PASSES_BOUNDS_CONDITIONS_H
#define CUDASAN_PASSES_BOUNDS_CONDITIONS_H

#include "passes/bounds/CheckPlan.h"

namespace cudasan {

// Whether the range lies within its bounds and is aligned.
llvm::Value *emitIsLegal(llvm::IRBuilderBase &B, const CheckedRange &R);

// Whether the range lies within its bounds when its first access is anywhere in
// [First, Last]. These are offsets if the range has an Object, else addresses.
llvm::Value *emitIsInBounds(llvm::IRBuilderBase &B, const CheckedRange &R,
                            llvm::Value *First, llvm::Value *Last);

// Whether the range is aligned, given that Pointer plus Constant is congruent
// to its first access's address.
llvm::Value *emitIsAligned(llvm::IRBuilderBase &B, const CheckedRange &R,
                           llvm::Value *Pointer, int64_t Constant);

llvm::Align strictestAlignment(const CheckedRange &R);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_CONDITIONS_H
