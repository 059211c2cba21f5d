#include "passes/calls/GatherWarps.h"

#include "passes/ptx/SyncEffects.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

void cudasan::gatherWarps(Module &M) {
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isa<CallInst>(I) && ptx::syncEffectsOf(I).IsUnalignedBarrier) {
        IRBuilder<> B(&I);
        B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, B.getInt32(~0U));
      }
}
