#include "passes/bounds/EmitChecks.h"

#include "passes/bounds/Conditions.h"
#include "passes/bounds/Recovery.h"
#include "passes/support/Config.h"
#include "passes/support/Target.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

// Makes B insert into a new block that runs if Holds is false. Returns the
// block in which the two paths meet again.
static BasicBlock *enterColdBlock(IRBuilderBase &B, Value *Holds,
                                  bool NeverReturns) {
  Instruction *Next = &*B.GetInsertPoint();
  const DebugLoc Line = B.getCurrentDebugLocation();
  B.SetInsertPoint(SplitBlockAndInsertIfElse(
      Holds, B.GetInsertPoint(), NeverReturns,
      MDBuilder(B.getContext()).createLikelyBranchWeights()));
  B.SetCurrentDebugLocation(Line);
  return Next->getParent();
}

// Returns a value that is Verdict if control came through From, and else true.
static Value *carryOutOfColdBlocks(Value *Verdict, BasicBlock *From,
                                   ArrayRef<BasicBlock *> Joins) {
  for (BasicBlock *Join : reverse(Joins)) {
    IRBuilder<> B(Join, Join->begin());
    PHINode *Merged = B.CreatePHI(B.getInt1Ty(), 2);
    for (BasicBlock *Way : predecessors(Join))
      Merged->addIncoming(Way == From ? Verdict : B.getTrue(), Way);
    Verdict = Merged;
    From = Join;
  }
  return Verdict;
}

// A select, because the address of a masked lane may be poison.
static Value *emitIsLegalOrMasked(IRBuilderBase &B, const CheckedRange &R) {
  Value *IsLegal = emitIsLegal(B, R);
  return R.IsActive ? B.CreateSelect(R.IsActive, IsLegal, B.getTrue())
                    : IsLegal;
}

static bool recovers(const CheckedRange &R, const Config &Cfg) {
  return Cfg.RecoversBounds && R.IsSkippable;
}

// An access outside a known object is certainly a bug, so the slow path will
// not return. Saying so spares the kernel from keeping its registers across the
// call.
static bool failureIsFinal(const CheckedRange &R, const Config &Cfg) {
  const bool MayBeEmpty = R.VariableSize && R.Role != AccessRole::Tile;
  return R.Object && !R.IsRebased && !MayBeEmpty && !recovers(R, Cfg);
}

Value *CheckEmitter::emitSlowPath(IRBuilderBase &B, const CheckedRange &R,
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
  Function &F = *B.GetInsertBlock()->getParent();
  Value *Verdict = B.CreateCall(
      recovers(R, Cfg) ? Calls.checkAndRecover(*F.getParent()) : Calls.Check,
      {First, Size, Descriptors.sites(R.Sites, F),
       emitOrigin(B, Limits.origin(), R.IsRebased && R.hasAddress()),
       Limits.begin(), Limits.end(), Context});
  // A marker's access is gone already.
  return recovers(R, Cfg) && R.Pointer ? B.CreateIsNotNull(Verdict) : nullptr;
}

Value *CheckEmitter::emitGroup(const CheckGroup &Group) const {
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
      IsLegal = B.CreateAnd(IsLegal, emitIsLegalOrMasked(B, R));
  // The blocks in which the ways through the check meet, outermost first.
  SmallVector<BasicBlock *, 2> Joins;
  if (Guard) {
    Joins.push_back(enterColdBlock(B, B.CreateAnd(IsLegal, Guard), false));
    for (const CheckedRange &R : Group.Ranges)
      if (R.LoopGuard)
        IsLegal = B.CreateAnd(IsLegal, emitIsLegalOrMasked(B, R));
  }
  if (IsLegal == B.getTrue())
    return nullptr;

  const bool IsFinal = all_of(Group.Ranges, [this](const CheckedRange &R) {
    return failureIsFinal(R, Cfg);
  });
  Joins.push_back(enterColdBlock(B, IsLegal, IsFinal));
  Value *Context = Frame.emitContext(B);
  Instruction *End = &*B.GetInsertPoint();
  Value *MayRun = nullptr;
  for (const CheckedRange &R : Group.Ranges) {
    // Another range of the group may have failed, while this one is masked off.
    if (R.IsActive && Group.Ranges.size() > 1)
      enterColdBlock(B, B.CreateNot(R.IsActive), false);
    MayRun = emitSlowPath(B, R, Context);
    B.SetInsertPoint(End);
  }
  if (IsFinal)
    B.CreateIntrinsic(Intrinsic::trap, {});
  return MayRun ? carryOutOfColdBlocks(MayRun, End->getParent(), Joins)
                : nullptr;
}

void CheckEmitter::emit(const CheckPlan &Plan) const {
  MapVector<Instruction *, SmallVector<Permission, 2>> Permissions;
  for (const CheckGroup &Group : Plan.Groups)
    if (Value *MayRun = emitGroup(Group))
      Permissions[Group.Before].push_back(
          {Group.Ranges.front().AccessIndex, MayRun});
  // Skipping an access replaces its result, which the plan may refer to, so it
  // comes last.
  for (const auto &[I, OfInstruction] : Permissions)
    skipUnlessPermitted(*I, OfInstruction);
}
