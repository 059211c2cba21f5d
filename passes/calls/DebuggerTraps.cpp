#include "passes/calls/DebuggerTraps.h"

#include "passes/support/Config.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "runtime/abi/Device.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace cudasan;

// cuda-gdb stops at a breakpoint, and with no debugger the kernel fails and the
// driver writes its core dump. A trap would do too, but ptxas's time grows with
// the square of their number.
static void emitGpuTrap(IRBuilderBase &B, Value *IsAsked) {
  auto *Type = FunctionType::get(B.getVoidTy(), B.getInt1Ty(), false);
  B.CreateCall(InlineAsm::get(Type, "@$0 brkpt;", "b", /*hasSideEffects=*/true),
               IsAsked);
}

static void emitCpuTrap(IRBuilderBase &B, Value *IsAsked) {
  const DebugLoc Line = B.getCurrentDebugLocation();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      IsAsked, B.GetInsertPoint(), /*Unreachable=*/true,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights()));
  B.SetCurrentDebugLocation(Line);
  // The attribute keeps the CPU device from treating the breakpoint as one of
  // the program's own traps.
  CallInst *Break = B.CreateIntrinsic(Intrinsic::debugtrap, {});
  Break->addFnAttr(Attribute::get(B.getContext(), tag::Runtime));
  Break->setCannotMerge();
  B.CreateIntrinsic(Intrinsic::trap, {})->setCannotMerge();
}

void cudasan::addDebuggerTraps(Module &M, const Config &Cfg) {
  if (!Cfg.StopsInCallers)
    return;
  const FunctionCallee IsAsked = M.getOrInsertFunction(
      abi::IsAskedToStopName, Type::getInt32Ty(M.getContext()));
  for (const char *Name :
       {abi::CheckName, abi::CheckAndRecoverName, abi::FreeName,
        abi::FreeAndRecoverName, abi::UseName, abi::UseAndRecoverName,
        abi::FollowFlaggedStoreName, abi::FollowFlaggedStoreAndRecoverName,
        abi::NoteReadName, abi::NoteWriteName, abi::ReachBarrierName,
        abi::MeetLanesName, abi::EnterRecursionName, abi::CheckTensorName,
        abi::CheckTextureName, abi::CheckTextureAndRecoverName})
    if (Function *Reporting = M.getFunction(Name))
      for (User *U : Reporting->users()) {
        auto *Call = cast<CallInst>(U);
        IRBuilder<> B(Call->getNextNode());
        B.SetCurrentDebugLocation(Call->getDebugLoc());
        (Cfg.UsesCpuDevice ? emitCpuTrap : emitGpuTrap)(
            B, B.CreateIsNotNull(B.CreateCall(IsAsked)));
      }
}

// Folds the flag here, because no later pass would drop the runtime's code for
// the other case.
void cudasan::tellRuntimeWhoTraps(Module &M, const Config &Cfg) {
  GlobalVariable *Flag = M.getNamedGlobal(abi::StopsInCallersName);
  while (!Flag->use_empty()) {
    auto *Load = cast<LoadInst>(Flag->user_back());
    Function &F = *Load->getFunction();
    replaceAndRecursivelySimplify(
        Load, ConstantInt::get(Load->getType(), Cfg.StopsInCallers));
    removeUnreachableBlocks(F);
  }
  Flag->eraseFromParent();
}
