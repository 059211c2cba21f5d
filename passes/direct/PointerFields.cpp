#include "passes/direct/PointerFields.h"

#include "passes/direct/Expressions.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;

static bool isPointerInDisguise(LoadInst &Load) {
  return Load.getType()->isIntegerTy(64) && !Load.use_empty() &&
         all_of(Load.users(),
                [](const User *U) {
                  return isa<IntToPtrInst>(U) &&
                         U->getType()->getPointerAddressSpace() == 0;
                }) &&
         direct::fieldOf(Load);
}

bool direct::retypePointerFields(Function &Kernel) {
  SmallVector<LoadInst *> Loads;
  for (Instruction &I : instructions(Kernel))
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && isPointerInDisguise(*Load))
      Loads.push_back(Load);
  for (LoadInst *Load : Loads) {
    IRBuilder<> B(Load);
    Value *Pointer = B.CreateAlignedLoad(
        B.getPtrTy(), Load->getPointerOperand(), Load->getAlign());
    for (User *Cast : make_early_inc_range(Load->users())) {
      Cast->replaceAllUsesWith(Pointer);
      cast<Instruction>(Cast)->eraseFromParent();
    }
    Load->eraseFromParent();
  }
  return !Loads.empty();
}
