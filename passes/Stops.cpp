#include "passes/Stops.h"

#include "passes/Options.h"
#include "passes/Target.h"
#include "runtime/abi/Device.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

// Predicated, so that the kernel's blocks stay as they are. cuda-gdb stops at a
// trap, and without it the driver writes its core dump.
static void emitGpuStop(IRBuilderBase &B, Value *IsAsked) {
  auto *Type = FunctionType::get(B.getVoidTy(), B.getInt1Ty(), false);
  B.CreateCall(InlineAsm::get(Type, "@$0 trap;", "b", /*hasSideEffects=*/true),
               IsAsked);
}

static void emitCpuStop(IRBuilderBase &B, Value *IsAsked) {
  const DebugLoc Line = B.getCurrentDebugLocation();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      IsAsked, B.GetInsertPoint(), /*Unreachable=*/true,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights()));
  B.SetCurrentDebugLocation(Line);
  // The attribute keeps it from becoming a trap, as the program's own do.
  CallInst *Break = B.CreateIntrinsic(Intrinsic::debugtrap, {});
  Break->addFnAttr(Attribute::get(B.getContext(), RuntimeAttribute));
  Break->setCannotMerge();
  B.CreateIntrinsic(Intrinsic::trap, {})->setCannotMerge();
}

static void addStop(CallInst &Old, FunctionCallee Entry) {
  IRBuilder<> B(&Old);
  CallInst *Result = B.CreateCall(Entry, SmallVector<Value *>(Old.args()));
  Result->setAttributes(Old.getAttributes());
  Result->copyMetadata(Old);
  if (!Old.use_empty())
    Old.replaceAllUsesWith(B.CreateAnd(Result, ~abi::StopBit));
  (UsesCpuDevice ? emitCpuStop : emitGpuStop)(
      B, B.CreateICmpEQ(Result, B.getInt32(abi::StopBit)));
  Old.eraseFromParent();
}

void cudasan::addStops(Module &M) {
  for (const char *Name :
       {abi::CheckName, abi::CheckAndRecoverName, abi::FreeName,
        abi::FreeAndRecoverName, abi::UseName, abi::UseAndRecoverName,
        abi::NoteReadName, abi::NoteWriteName, abi::ReachBarrierName,
        abi::MeetLanesName})
    if (Function *Declared = M.getFunction(Name)) {
      auto *Returning =
          FunctionType::get(Type::getInt32Ty(M.getContext()),
                            Declared->getFunctionType()->params(), false);
      for (User *Call : to_vector(Declared->users()))
        addStop(*cast<CallInst>(Call), {Returning, Declared});
    }
}
