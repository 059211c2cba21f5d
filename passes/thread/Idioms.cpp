#include "passes/thread/Idioms.h"

#include "passes/access/Roots.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Target.h"
#include "passes/thread/SyncRoles.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;

// Visits what may run after any of Starts, or before. A path ends where Visit
// returns false.
static void walkFrom(ArrayRef<Instruction *> Starts, bool GoesBack,
                     function_ref<bool(Instruction &)> Visit) {
  SmallPtrSet<Instruction *, 32> Seen;
  SmallVector<Instruction *> Pending(Starts);
  const auto Step = [&](Instruction &To) {
    if (Seen.insert(&To).second && Visit(To))
      Pending.push_back(&To);
  };
  while (!Pending.empty()) {
    Instruction *From = Pending.pop_back_val();
    if (Instruction *Next =
            GoesBack ? From->getPrevNode() : From->getNextNode())
      Step(*Next);
    else if (GoesBack)
      for (BasicBlock *Block : predecessors(From->getParent()))
        Step(Block->back());
    else
      for (BasicBlock *Block : successors(From->getParent()))
        Step(Block->front());
  }
}

// Null unless the pointer is known to be in one variable or argument.
static const Value *arrayOf(const Value *Pointer) {
  const Value *Root = rootOf(Pointer);
  const auto *Parameter = dyn_cast<Argument>(Root);
  return isa<GlobalVariable>(Root) ||
                 (Parameter && isKernel(*Parameter->getParent()))
             ? Root
             : nullptr;
}

static bool isAtomicAccess(const Instruction &I) {
  return ptx::syncEffectsOf(I).IsAtomic;
}

// A function that only reads, such as the search of a tree, may return to a
// caller's atomic.
static bool mayHideAtomic(Instruction &I) {
  if (isa<ReturnInst>(I))
    return !isKernel(*I.getFunction()) && I.getNumOperands() != 0;
  const auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() &&
         any_of(reachedFrom(*Callee), [](Function *F) {
           return any_of(instructions(*F), isAtomicAccess);
         });
}

InstructionSet thread::findGuards(Function &F) {
  MapVector<const Value *, SmallVector<Instruction *>> AtomicsByArray;
  for (Instruction &I : instructions(F))
    if (mayHideAtomic(I))
      AtomicsByArray[nullptr].push_back(&I);
    else if (isAtomicAccess(I))
      for (const Access &A : accessesOf(I))
        AtomicsByArray[arrayOf(A.Pointer)].push_back(&I);

  InstructionSet Guards;
  for (const auto &Each : AtomicsByArray)
    walkFrom(Each.second, /*GoesBack=*/true, [&](Instruction &I) {
      if (const auto *Load = dyn_cast<LoadInst>(&I))
        if (const Value *Read = arrayOf(Load->getPointerOperand());
            !Read || !Each.first || Read == Each.first)
          Guards.insert(Load);
      return !ptx::syncEffectsOf(I).Block;
    });
  return Guards;
}

InstructionSet thread::findStoresAfterFences(Function &F) {
  SmallVector<Instruction *> Fences;
  for (Instruction &I : instructions(F))
    if (ptx::syncEffectsOf(I).IsFence)
      Fences.push_back(&I);
  InstructionSet Stores;
  walkFrom(Fences, /*GoesBack=*/false, [&](Instruction &I) {
    if (all_of(accessesOf(I), isPrivate))
      return true;
    if (isa<StoreInst>(I))
      Stores.insert(&I);
    return false;
  });
  return Stores;
}
