#include "passes/EmitChecks.h"

#include "passes/Conditions.h"
#include "passes/Target.h"

#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

// Continues in a new block that runs if Holds is false.
static void enterColdBlock(IRBuilderBase &B, Value *Holds, bool NeverReturns) {
  const DebugLoc Line = B.getCurrentDebugLocation();
  B.SetInsertPoint(SplitBlockAndInsertIfElse(
      Holds, B.GetInsertPoint(), NeverReturns,
      MDBuilder(B.getContext()).createLikelyBranchWeights()));
  B.SetCurrentDebugLocation(Line);
}

// Outside a known object there is nothing left to decide. Saying so spares the
// kernel from keeping its registers across the call.
static bool failureIsFinal(const CheckedRange &R) {
  return R.Object && !R.IsRebased && !R.VariableSize;
}

void CheckEmitter::emitSlowPath(IRBuilderBase &B, const CheckedRange &R,
                                Value *Context) const {
  Bounds Limits = R.Limits;
  Value *First = nullptr;
  if (R.Object) {
    Value *Begin =
        R.hasAddress() ? emitAddress(B, R.Object->Storage) : B.getInt64(0);
    Limits = {{Begin, B.CreateAdd(Begin, R.Object->emitSize(B)),
               Roots.originOf(*R.Object, R.hasAddress())}};
    First = B.CreateAdd(Begin, R.Where.emitOffset(B, B.getInt64Ty()));
  } else {
    First = emitAddress(B, R.Pointer);
  }
  Value *Size = R.VariableSize ? B.CreateZExt(R.VariableSize, B.getInt64Ty())
                               : B.getInt64(0);
  B.CreateCall(Calls.Check,
               {First, Size,
                Descriptors.sites(R.Sites, *B.GetInsertBlock()->getParent()),
                emitOrigin(B, Limits.origin(), R.IsRebased && R.hasAddress()),
                Limits.begin(), Limits.end(), Context});
}

void CheckEmitter::emit(const CheckGroup &Group) const {
  IRBuilder<InstSimplifyFolder> B(
      Group.Before->getContext(),
      InstSimplifyFolder(Group.Before->getDataLayout()));
  B.SetInsertPoint(Group.Before);

  Value *Guard = nullptr;
  Value *IsLegal = B.getTrue();
  for (const CheckedRange &R : Group.Ranges)
    if (R.LoopGuard)
      Guard = R.LoopGuard;
    else
      IsLegal = B.CreateAnd(IsLegal, emitIsLegal(B, R));
  if (Guard) {
    enterColdBlock(B, B.CreateAnd(IsLegal, Guard), false);
    for (const CheckedRange &R : Group.Ranges)
      if (R.LoopGuard)
        IsLegal = B.CreateAnd(IsLegal, emitIsLegal(B, R));
  }
  if (IsLegal == B.getTrue())
    return;

  const bool IsFinal = all_of(Group.Ranges, failureIsFinal);
  enterColdBlock(B, IsLegal, IsFinal);
  Value *Context = Frame.emitContext(B);
  for (const CheckedRange &R : Group.Ranges)
    emitSlowPath(B, R, Context);
  if (IsFinal)
    B.CreateIntrinsic(Intrinsic::trap, {});
}
