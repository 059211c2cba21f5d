#include "passes/bounds/Textures.h"

#include "passes/access/AccessNotes.h"
#include "passes/bounds/Recovery.h"
#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "runtime/abi/Textures.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumTextureUses, "bounds", "Uses of textures checked");

namespace {
// An instruction, and the index of one of its delegated accesses.
using TextureUse = std::pair<Instruction *, unsigned>;
// A handle, and its DelegatedAccess::AccessKind.
using TextureObject = std::pair<Value *, unsigned>;
} // namespace

// A branch keeps fetches from overlapping, so a use gets no test if an earlier
// one has had it. Recovery must skip each use, and so tests them all.
static SmallVector<TextureUse>
chooseTextureUses(const FunctionContext &Context) {
  const DominatorTree DT(Context.F);
  DenseMap<TextureObject, Instruction *> LastTested;
  SmallVector<TextureUse> Chosen;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Context.F))
    for (Instruction &I : *Block)
      for (const auto &[Index, A] : enumerate(delegatedAccessesOf(I))) {
        if (A.isTensorCopy() || Context.Ignored.ignoresBounds(bestLocation(I)))
          continue;
        Instruction *&Earlier = LastTested[{A.Through, A.Kind}];
        if (Earlier && DT.dominates(Earlier, &I))
          continue;
        Chosen.emplace_back(&I, Index);
        if (isa<Constant>(A.IsActive) && !Context.Cfg.RecoversBounds)
          Earlier = &I;
      }
  return Chosen;
}

static Value *emitTextureKey(IRBuilderBase &B, const DelegatedAccess &A) {
  const abi::TextureKind Kind = A.Kind == DelegatedAccess::Surface
                                    ? abi::TextureKind::Surface
                                    : abi::TextureKind::Texture;
  return B.CreateOr(B.CreateShl(A.Through, abi::TextureKindBits),
                    uint64_t(Kind));
}

// The look-up goes right after the handle's definition, and so stays out of the
// loops that only use the handle.
static Value *emitMayBeDead(Function &F, const DelegatedAccess &A) {
  auto *Definition = dyn_cast<Instruction>(A.Through);
  const BasicBlock::iterator Where =
      Definition
          ? Definition->getInsertionPointAfterDef().value_or(afterAllocas(F))
          : afterAllocas(F);
  IRBuilder<> B(Where->getParent(), Where);
  return B.CreateIsNotNull(B.CreateCall(
      F.getParent()->getOrInsertFunction(abi::MayBeDeadTextureName,
                                         B.getInt32Ty(), B.getInt64Ty()),
      emitTextureKey(B, A)));
}

// Returns whether the access may run, or null if the check does not recover.
static Value *emitTextureCheck(const FunctionContext &Context, Instruction &I,
                               const DelegatedAccess &A, Value *MayBeDead) {
  const bool Recovers = Context.Cfg.RecoversBounds;
  BasicBlock *Before = I.getParent();
  IRBuilder<> B(&I);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.CreateLogicalAnd(A.IsActive, MayBeDead), I.getIterator(), false,
      MDBuilder(I.getContext()).createUnlikelyBranchWeights()));
  B.SetCurrentDebugLocation(I.getDebugLoc());
  CallInst *Verdict = B.CreateCall(
      I.getModule()->getOrInsertFunction(
          Recovers ? abi::CheckTextureAndRecoverName : abi::CheckTextureName,
          Recovers ? B.getInt32Ty() : B.getVoidTy(), B.getInt64Ty(),
          B.getPtrTy(), B.getInt64Ty()),
      {emitTextureKey(B, A),
       Context.Descriptors.sites(Site{bestLocation(I), 0, 0, Align(1), A.Type},
                                 Context.F),
       Context.Frame.emitContext(B)});
  if (!Recovers)
    return nullptr;
  Value *IsLive = B.CreateIsNotNull(Verdict);
  B.SetInsertPoint(&I);
  PHINode *MayRun = B.CreatePHI(B.getInt1Ty(), 2);
  MayRun->addIncoming(B.getTrue(), Before);
  MayRun->addIncoming(IsLive, Verdict->getParent());
  return MayRun;
}

void cudasan::checkTextures(const FunctionContext &Context) {
  if (all_of(instructions(Context.F),
             [](Instruction &I) { return delegatedAccessesOf(I).empty(); }))
    return;
  DenseMap<TextureObject, Value *> Tests;
  for (const auto &[I, Index] : chooseTextureUses(Context)) {
    ++NumTextureUses;
    const DelegatedAccess A = delegatedAccessesOf(*I)[Index];
    Value *&MayBeDead = Tests[{A.Through, A.Kind}];
    if (!MayBeDead)
      MayBeDead = emitMayBeDead(Context.F, A);
    if (Value *MayRun = emitTextureCheck(Context, *I, A, MayBeDead))
      skipUnlessPermitted(*I, Permission{Index, MayRun});
  }
}
