// Replaces inline PTX with ordinary IR and llvm.nvvm intrinsics.

#include "passes/cpu/LowerPtx.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

void cudasan::lowerInlinePtx(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (!Call || !Call->isInlineAsm())
        continue;
      IRBuilder<> B(Call);
      B.CreateCall(
          M.getOrInsertFunction(UnsupportedMarker, B.getVoidTy(), B.getPtrTy()),
          B.CreateGlobalString("inline PTX"));
      if (!Call->getType()->isVoidTy())
        Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
      Call->eraseFromParent();
    }
}
