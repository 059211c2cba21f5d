#include "passes/bounds/LoopGuards.h"

#include "passes/bounds/Conditions.h"
#include "passes/bounds/LoopIntervals.h"
#include "passes/support/Debug.h"
#include "passes/support/LoopVersions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumGuardedLoops, "bounds", "Loops with a guard");
CUDASAN_STATISTIC(NumVersionedLoops, "bounds", "Loops with an unchecked copy");

// A pointer from before the loop that is aligned exactly when the range's base
// is, or null.
static Value *invariantAlignmentBase(const CheckedRange &R, Loop &L,
                                     ScalarEvolution &SE) {
  const Align Needed = strictestAlignment(R);
  Value *Base = R.Where.Base;
  if (!R.Where.hasTermsAlignedTo(Needed, L.getHeader()->getDataLayout()))
    return nullptr;
  if (L.isLoopInvariant(Base))
    return Base;
  auto *Phi = dyn_cast<PHINode>(Base);
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Base));
  if (!Phi || !Recurrence || Phi->getParent() != L.getHeader() ||
      SE.getMinTrailingZeros(Recurrence->getStepRecurrence(SE)) < Log2(Needed))
    return nullptr;
  return Phi->getIncomingValueForBlock(L.getLoopPreheader());
}

static bool hasInvariantBounds(const CheckedRange &R, const Loop &L) {
  if (R.Object)
    return !R.Object->Storage || L.isLoopInvariant(R.Object->Storage);
  return L.isLoopInvariant(R.Limits.begin()) &&
         L.isLoopInvariant(R.Limits.end());
}

// Null if the range's addresses cannot be bounded before the loop.
static Value *emitIsLegalThroughout(const CheckedRange &R, Loop &L,
                                    ScalarEvolution &SE,
                                    LoopIntervals &Intervals) {
  if ((R.VariableSize && !L.isLoopInvariant(R.VariableSize)) ||
      !hasInvariantBounds(R, L))
    return nullptr;
  IRBuilderBase &B = Intervals.builder();
  Value *IsLegal = B.getTrue();
  if (R.hasAddress()) {
    if (L.isLoopInvariant(R.Pointer))
      return emitIsLegal(B, R);
    Value *Base = invariantAlignmentBase(R, L, SE);
    if (!Base)
      return nullptr;
    IsLegal = emitIsAligned(B, R, Base, R.Where.Constant);
  }
  if (R.IsInBounds)
    return IsLegal;
  const std::optional<Interval> Span =
      Intervals.of(R.Where, R.Object.has_value());
  if (!Span)
    return nullptr;
  return B.CreateAnd(
      {IsLegal, Span->IsValid, emitIsInBounds(B, R, Span->Low, Span->High)});
}

static Instruction *guardLoop(Loop &L, ArrayRef<CheckedRange *> InLoop,
                              ScalarEvolution &SE, ValueRanges &Ranges) {
  LoopIntervals Intervals(L, SE, Ranges);
  SmallVector<CheckedRange *> Covered;
  SmallVector<Value *> Conditions;
  const bool GetsVersion = canVersion(L);
  for (CheckedRange *R : InLoop) {
    // Testing the guard would cost as much as this one compare.
    if (R->HasNarrowOffset && !GetsVersion)
      continue;
    Value *IsLegal = emitIsLegalThroughout(*R, L, SE, Intervals);
    // One range that can never pass would spoil the guard for the rest.
    if (IsLegal && IsLegal != Intervals.builder().getFalse()) {
      Covered.push_back(R);
      Conditions.push_back(IsLegal);
    }
  }
  if (Covered.empty())
    return nullptr;
  // An access that never runs may have a poison index.
  auto *Guard =
      new FreezeInst(Intervals.builder().CreateAnd(Conditions), "cudasan.guard",
                     L.getLoopPreheader()->getTerminator()->getIterator());
  for (CheckedRange *R : Covered)
    R->LoopGuard = Guard;
  return Guard;
}

SmallVector<GuardedLoop> cudasan::guardLoops(CheckPlan &Plan, LoopInfo &LI,
                                             ScalarEvolution &SE,
                                             ValueRanges &Ranges) {
  MapVector<Loop *, SmallVector<CheckedRange *>> ByLoop;
  for (CheckGroup &Group : Plan.Groups)
    if (Loop *L = LI.getLoopFor(Group.Before->getParent());
        L && L->isLoopSimplifyForm())
      append_range(ByLoop[L], make_pointer_range(Group.Ranges));
  SmallVector<GuardedLoop> Guarded;
  for (auto &[L, InLoop] : ByLoop)
    if (Instruction *Guard = guardLoop(*L, InLoop, SE, Ranges))
      Guarded.push_back({L->getHeader(), Guard});
  NumGuardedLoops += Guarded.size();
  return Guarded;
}

static void resolveGuard(Instruction &Guard, const Loop &L, bool Holds) {
  Guard.replaceUsesWithIf(
      ConstantInt::getBool(Guard.getContext(), Holds),
      [&L](Use &U) { return L.contains(cast<Instruction>(U.getUser())); });
}

void cudasan::versionLoops(Function &F, ArrayRef<GuardedLoop> Loops) {
  if (Loops.empty())
    return;
  LoopVersioner Versioner(F);
  for (const auto [Header, Guard] : Loops)
    if (Loop *L = Versioner.reserve(*Header)) {
      ++NumVersionedLoops;
      resolveGuard(*Guard, Versioner.fork(*L, *Guard), false);
      resolveGuard(*Guard, *L, true);
    }
}
