#include "passes/calls/DebuggerTraps.h"

#include "passes/support/Target.h"
#include "runtime/abi/Device.h"

#include "passes/support/Config.h"
#include "passes/support/Tags.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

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
  Break->addFnAttr(Attribute::get(B.getContext(), tag::Runtime));
  Break->setCannotMerge();
  B.CreateIntrinsic(Intrinsic::trap, {})->setCannotMerge();
}

void cudasan::addStops(Module &M, const Config &Cfg) {
  if (!Cfg.StopsInCallers)
    return;
  const FunctionCallee IsAsked = M.getOrInsertFunction(
      abi::IsAskedToStopName, Type::getInt32Ty(M.getContext()));
  for (const char *Name :
       {abi::CheckName, abi::CheckAndRecoverName, abi::FreeName,
        abi::FreeAndRecoverName, abi::UseName, abi::UseAndRecoverName,
        abi::NoteReadName, abi::NoteWriteName, abi::ReachBarrierName,
        abi::MeetLanesName, abi::EnterRecursionName})
    if (Function *Reporting = M.getFunction(Name))
      for (User *U : Reporting->users()) {
        auto *Call = cast<CallInst>(U);
        IRBuilder<> B(Call->getNextNode());
        B.SetCurrentDebugLocation(Call->getDebugLoc());
        (Cfg.UsesCpuDevice ? emitCpuStop : emitGpuStop)(
            B, B.CreateIsNotNull(B.CreateCall(IsAsked)));
      }
}

// No pass follows that would drop the runtime's code for the other case.
void cudasan::tellRuntimeWhoStops(Module &M, const Config &Cfg) {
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
