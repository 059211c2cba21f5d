#include "passes/bounds/Recovery.h"

#include "passes/support/Target.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

// A skipped access yields zero, but a compare-and-swap appears to succeed, or
// the program would retry it for ever.
static Value *emitSkippedResult(IRBuilderBase &B, Instruction &I) {
  Value *Zero = Constant::getNullValue(I.getType());
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return B.CreateInsertValue(
        B.CreateInsertValue(Zero, Swap->getCompareOperand(), 0), B.getTrue(),
        1);
  if (auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call &&
      Call->getCalledFunction()->getName().starts_with("llvm.nvvm.atomic.cas."))
    return Call->getArgOperand(1);
  return Zero;
}

// Returns the terminator of the block that runs in I's place when Condition is
// false.
static Instruction *runOnlyIf(Instruction &I, Value *Condition) {
  Instruction *Then = nullptr, *Else = nullptr;
  SplitBlockAndInsertIfThenElse(
      Condition, I.getIterator(), &Then, &Else,
      MDBuilder(I.getContext()).createLikelyBranchWeights());
  IRBuilder<> B(&I);
  if (!I.getType()->isVoidTy()) {
    PHINode *Result = B.CreatePHI(I.getType(), 2);
    I.replaceAllUsesWith(Result);
    B.SetInsertPoint(Else);
    Result->addIncoming(&I, Then->getParent());
    Result->addIncoming(emitSkippedResult(B, I), Else->getParent());
  }
  I.moveBefore(Then->getIterator());
  return Else;
}

// Unoptimized code loads a struct by copying it, so that must yield zeros too.
static void skipCopy(MemTransferInst &Copy, ArrayRef<Permission> Permissions) {
  for (const Permission &P : reverse(Permissions)) {
    IRBuilder<> B(runOnlyIf(Copy, P.IsGranted));
    if (P.AccessIndex == 0)
      B.CreateMemSet(Copy.getRawDest(), B.getInt8(0), Copy.getLength(),
                     Copy.getDestAlign());
  }
}

static void passZerosUnlessPermitted(CallBase &Call, const Permission &P) {
  SmallVector<unsigned> ByValue;
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    if (Call.isByValArgument(Index))
      ByValue.push_back(Index);
  const unsigned Index = ByValue[P.AccessIndex];
  Type *Ty = Call.getParamByValType(Index);
  auto *Zeros = new GlobalVariable(
      *Call.getModule(), Ty, true, GlobalValue::PrivateLinkage,
      Constant::getNullValue(Ty), "__cudasan_zeros", nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  Zeros->setAlignment(std::max(Call.getParamAlign(Index).valueOrOne(),
                               Call.getDataLayout().getABITypeAlign(Ty)));
  IRBuilder<> B(&Call);
  Value *Source = Call.getArgOperand(Index);
  Call.setArgOperand(
      Index, B.CreateSelect(P.IsGranted, Source,
                            B.CreateAddrSpaceCast(Zeros, Source->getType())));
}

void cudasan::skipUnlessPermitted(Instruction &I,
                                  ArrayRef<Permission> Permissions) {
  if (auto *Copy = dyn_cast<MemTransferInst>(&I))
    return skipCopy(*Copy, Permissions);
  if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->hasByValArgument()) {
    for (const Permission &P : Permissions)
      passZerosUnlessPermitted(*Call, P);
    return;
  }
  for (const Permission &P : Permissions)
    runOnlyIf(I, P.IsGranted);
}
