// Computes, before a loop, the values that an index or address takes in it.
//
// An interval's ends are i64 values. A narrower value equals some integer of
// its interval modulo its own width, which sums and products preserve.
// Extending it is exact only if the interval fits that width, so that becomes a
// run-time condition. No nsw flag is trusted: a 32-bit index that wraps is one
// of the bugs to find.

#ifndef CUDASAN_PASSES_BOUNDS_LOOPINTERVALS_H
#define CUDASAN_PASSES_BOUNDS_LOOPINTERVALS_H

#include "passes/access/ValueRanges.h"

#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace cudasan {

struct Interval {
  llvm::Value *Low;
  llvm::Value *High;
  // The ends mean nothing unless this is true.
  llvm::Value *IsValid;
};

// Emits into the loop's preheader, which must exist.
class LoopIntervals {
public:
  LoopIntervals(llvm::Loop &L, llvm::ScalarEvolution &SE, ValueRanges &Ranges);

  // The address, or with OffsetOnly its distance from the base.
  std::optional<Interval> of(const Address &A, bool OffsetOnly);

  llvm::IRBuilderBase &builder() { return B; }

private:
  std::optional<Interval> of(llvm::Value *V);
  std::optional<Interval> exactly(llvm::Value *V, bool IsSigned);
  std::optional<Interval> ofInstruction(llvm::Instruction &I);
  std::optional<Interval> ofProduct(llvm::Value *X, llvm::Value *Y);
  std::optional<Interval> ofMonotonic(llvm::Instruction &I);
  std::optional<Interval> ofInduction(llvm::PHINode &Phi);
  std::optional<Interval>
  ofBoundedInduction(llvm::PHINode &Phi, llvm::Value *Start, llvm::Value *Step);
  std::optional<Interval> ofRingCounter(llvm::Instruction &I);
  std::optional<Interval> ofProvenRange(llvm::Instruction &I);
  std::optional<Interval> iterations();

  llvm::Value *widen(llvm::Value *V);
  llvm::Value *isBelowPowerOfTwo(llvm::Value *V, unsigned Exponent);
  Interval sum(const Interval &X, const Interval &Y);
  Interval scaled(const Interval &X, llvm::Value *Factor);

  llvm::Loop &L;
  llvm::ScalarEvolution &SE;
  ValueRanges &Ranges;
  llvm::SCEVExpander Expander;
  llvm::IRBuilder<llvm::InstSimplifyFolder> B;
  llvm::DenseMap<llvm::Value *, std::optional<Interval>> Known;
};

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_LOOPINTERVALS_H
