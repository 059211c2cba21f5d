#include "passes/uninit/PoisonTest.h"

#include "passes/access/Access.h"
#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Thresholds.h"
#include "passes/uninit/NaNSinks.h"
#include "runtime/abi/Contents.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumNaNTests, "uninit", "Checkpoints that test NaN sinks");

Value *uninit::emitInTwoSteps(IRBuilderBase &B, Instruction &Before,
                              Value *Hint, uint32_t Rarity,
                              function_ref<Value *()> Confirm) {
  BasicBlock *Hot = Before.getParent();
  Instruction *End = SplitBlockAndInsertIfThen(
      B.CreateFreeze(Hint), &Before, false,
      MDBuilder(B.getContext()).createBranchWeights(1, Rarity));
  B.SetInsertPoint(End);
  B.SetCurrentDebugLocation(bestLocation(Before));
  Value *Holds = Confirm();
  B.SetInsertPoint(&Before);
  PHINode *Result = B.CreatePHI(B.getInt1Ty(), 2);
  Result->addIncoming(B.getFalse(), Hot);
  Result->addIncoming(Holds, End->getParent());
  return Result;
}

SmallVector<Value *> uninit::chooseNaNSinks(ArrayRef<LoadInst *> Loads,
                                            Instruction &Before) {
  constexpr size_t MostLoads = 512;
  if (Loads.size() <= threshold::MinTestsSavedBySinks ||
      Loads.size() > MostLoads)
    return {};
  SmallVector<Value *> Sinks = findNaNSinks(Loads, Before);
  if (2 * Sinks.size() + threshold::MinTestsSavedBySinks > Loads.size() + 1)
    Sinks.clear();
  return Sinks;
}

Value *uninit::emitFloatTests(IRBuilderBase &B, Instruction &Before,
                              ArrayRef<LoadInst *> Loads,
                              ArrayRef<Value *> Sinks) {
  ++NumNaNTests;
  Value *HasNaN = B.getFalse();
  for (Value *Sink : Sinks)
    HasNaN = B.CreateOr(B.CreateFCmpUNO(Sink, Sink), HasNaN);
  return emitInTwoSteps(B, Before, HasNaN, threshold::NaNOdds, [&] {
    Value *Matches = B.getFalse();
    for (LoadInst *Load : Loads) {
      LoadInst *Again = B.CreateLoad(B.getInt32Ty(), Load->getPointerOperand(),
                                     /*isVolatile=*/true);
      exemptFromChecks(*Again);
      Matches =
          B.CreateOr(B.CreateICmpEQ(Again, B.getInt32(abi::Poison)), Matches);
    }
    return Matches;
  });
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
