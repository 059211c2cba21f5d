#include "passes/uninit/PoisonTest.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

Value *uninit::emitInTwoSteps(IRBuilderBase &B, Value *Hint, uint32_t Rarity,
                              function_ref<Value *()> Confirm) {
  Instruction &Before = *B.GetInsertPoint();
  const DebugLoc Line = B.getCurrentDebugLocation();
  BasicBlock *Hot = Before.getParent();
  Instruction *End = SplitBlockAndInsertIfThen(
      B.CreateFreeze(Hint), &Before, false,
      MDBuilder(B.getContext()).createBranchWeights(1, Rarity));
  B.SetInsertPoint(End);
  B.SetCurrentDebugLocation(Line);
  Value *Holds = Confirm();
  B.SetInsertPoint(&Before);
  B.SetCurrentDebugLocation(Line);
  PHINode *Result = B.CreatePHI(B.getInt1Ty(), 2);
  Result->addIncoming(B.getFalse(), Hot);
  Result->addIncoming(Holds, End->getParent());
  return Result;
}

Value *uninit::emitEarlyOr(IRBuilderBase &B, ArrayRef<Value *> Matches) {
  SmallVector<Instruction *> Near;
  SmallVector<Value *> Rest = {B.getFalse()};
  for (Value *Match : Matches)
    if (auto *I = dyn_cast<Instruction>(Match);
        I && I->getParent() == B.GetInsertBlock() && !isa<PHINode>(I))
      Near.push_back(I);
    else
      Rest.push_back(Match);
  sort(Near, [](Instruction *X, Instruction *Y) { return X->comesBefore(Y); });
  Near.erase(llvm::unique(Near), Near.end());
  for (Instruction *Match : Near)
    Rest.front() =
        IRBuilder<>(Match->getNextNode()).CreateOr(Match, Rest.front());
  return B.CreateOr(Rest);
}
