#include "passes/calls/Polling.h"

#include "passes/access/Access.h"
#include "passes/access/Roots.h"
#include "passes/calls/CallBoundary.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/HostSymbols.h"
#include "passes/support/Target.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;

static bool isInOwnBlock(const Access &A) {
  const Value *Object = rootOf(A.Pointer);
  return isa<AllocaInst>(Object) || isInSharedSpace(*Object);
}

// Whether running I again can show what another block has written meanwhile. A
// fence counts, since it lets a plain load do so.
static bool seesOtherBlocks(Instruction &I) {
  const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
  if (!Op.mayBeFlag())
    return Op.Acquires && Op.Releases;
  const SmallVector<Access, 2> Accesses = accessesOf(I);
  return !I.use_empty() &&
         (Accesses.empty() || !all_of(Accesses, isInOwnBlock));
}

// Code that cannot be looked into, or an asm statement with a loop of its own.
static bool mayHideWait(const CallBase &Call) {
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return Asm->getAsmString().contains("bra") &&
           ptx::syncEffectsOf(Call).mayBeFlag();
  const Function *Callee = Call.getCalledFunction();
  return !Callee || (Callee->isDeclaration() && !Callee->isIntrinsic() &&
                     !isProvidedByCuda(Callee->getName()));
}

bool cudasan::mayPoll(Instruction &I, bool Repeats) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return (Repeats && seesOtherBlocks(I)) || (Call && mayHideWait(*Call));
}

bool cudasan::mayWaitForOtherBlocks(Function &Kernel) {
  // Each function, with whether it is called from within a loop.
  SmallSetVector<std::pair<Function *, unsigned>, 8> Reached;
  Reached.insert({&Kernel, false});
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const auto [F, IsRepeated] = Reached[Next];
    const DominatorTree DT(*F);
    const LoopInfo LI(DT);
    for (Instruction &I : instructions(*F)) {
      const bool Repeats = IsRepeated || LI.getLoopFor(I.getParent());
      const auto *Call = dyn_cast<CallBase>(&I);
      if (mayPoll(I, Repeats))
        return true;
      if (Function *Callee = Call ? Call->getCalledFunction() : nullptr;
          Callee && !Callee->isDeclaration())
        Reached.insert({Callee, Repeats});
    }
  }
  return false;
}

void cudasan::markPollingKernels(Module &M) {
  for (Function &F : M)
    if (isKernel(F) && !F.isDeclaration() && mayWaitForOtherBlocks(F))
      defineModuleMark(M, (abi::PollsPrefix + F.getName()).str());
}
