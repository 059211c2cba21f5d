#include "passes/calls/BoundsRefresh.h"

#include "passes/access/Roots.h"
#include "passes/calls/CallBoundary.h"
#include "passes/calls/DeviceHeap.h"
#include "passes/support/Config.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cudasan;

static bool isIndirectCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->isIndirectCall();
}

static bool isInOtherUnit(const Function &F) {
  return F.isDeclaration() && !F.use_empty() && !F.isIntrinsic() &&
         !isKernel(F) && !isProvidedByCuda(F.getName());
}

FreeingCalls::FreeingCalls(Module &M, const Config &Cfg) {
  SmallVector<const Function *> Pending;
  const auto Add = [&](const Function *F) {
    if (F && Functions.insert(F).second)
      Pending.push_back(F);
  };
  Add(heapFree(M));
  for (const Function &F : M)
    if (isInOtherUnit(F))
      Add(&F);
  IndirectCallsMayFree = Cfg.assemblesObject() || !Functions.empty();
  if (IndirectCallsMayFree)
    for (const Function &F : M)
      if (any_of(instructions(F), isIndirectCall))
        Add(&F);
  while (!Pending.empty())
    for (const User *U : Pending.pop_back_val()->users())
      if (const auto *Call = dyn_cast<CallBase>(U); Call && contains(*Call))
        Add(Call->getFunction());
}

bool FreeingCalls::contains(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && (Call->isIndirectCall()
                      ? IndirectCallsMayFree
                      : Functions.contains(Call->getCalledFunction()));
}

static bool mayPointToHeap(Value &V) {
  if (!V.getType()->isPointerTy() ||
      V.getType()->getPointerAddressSpace() > NVPTXAS::ADDRESS_SPACE_GLOBAL)
    return false;
  Value *Root = rootOf(&V);
  return !isa<Constant, InlineAsm>(Root) && !StaticObject::of(Root);
}

// A barrier starts an epoch, because after it a thread must see what other
// threads have freed.
static bool isBarrier(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->isConvergent() &&
         Call->getCalledFunction()->getName().contains(".bar");
}

namespace {
// An epoch is named by its first instruction. Null stands for the time before
// anything may have been freed.
class Epochs {
public:
  Epochs(Function &F, const FreeingCalls &Freeing) : DT(F), LI(DT) {
    for (const Instruction &I : instructions(F))
      if (Freeing.contains(I))
        for (const Loop *L = LI.getLoopFor(I.getParent()); L;
             L = L->getParentLoop())
          FreeingLoops.insert(L);
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
      Instruction *Epoch = atStart(*Block);
      for (Instruction &I : *Block) {
        if (!isa<PHINode>(I))
          for (Use &U : I.operands())
            noteUse(U, Epoch);
        if (Freeing.contains(I) || (Epoch && isBarrier(I)))
          Epoch = I.getNextNode();
      }
      AtEnd[Block] = Epoch;
    }
    for (BasicBlock &Block : F)
      for (PHINode &Phi : Block.phis())
        for (Use &U : Phi.incoming_values())
          noteUse(U, AtEnd.lookup(Phi.getIncomingBlock(U)));
  }

  // Each use of a pointer from an earlier epoch, with the epoch of the use.
  SmallVector<std::pair<Use *, Instruction *>> StaleUses;

private:
  Instruction *atStart(BasicBlock &Block) const {
    Instruction *Own = &*Block.getFirstInsertionPt();
    const Loop *L = LI.isLoopHeader(&Block) ? LI.getLoopFor(&Block) : nullptr;
    if (FreeingLoops.contains(L))
      return Own;
    std::optional<Instruction *> Common;
    for (const BasicBlock *Before : predecessors(&Block)) {
      if (L && L->contains(Before))
        continue;
      const auto Found = AtEnd.find(Before);
      if (Found == AtEnd.end() || (Common && Common != Found->second))
        return Own;
      Common = Found->second;
    }
    return Common.value_or(nullptr);
  }

  void noteUse(Use &U, Instruction *Epoch) {
    if (Epoch && mayPointToHeap(*U) && DT.dominates(U.get(), Epoch))
      StaleUses.emplace_back(&U, Epoch);
  }

  const DominatorTree DT;
  const LoopInfo LI;
  SmallPtrSet<const Loop *, 4> FreeingLoops;
  DenseMap<const BasicBlock *, Instruction *> AtEnd;
};
} // namespace

void cudasan::insertBoundsRefreshes(Function &F, const FreeingCalls &Freeing) {
  if (none_of(instructions(F),
              [&](const Instruction &I) { return Freeing.contains(I); }))
    return;
  const Epochs Found(F, Freeing);
  DenseMap<std::pair<Value *, Instruction *>, Instruction *> Refreshes;
  for (const auto &[U, Epoch] : Found.StaleUses) {
    Value *Pointer = U->get();
    Instruction *&Refresh = Refreshes[{Pointer, Epoch}];
    if (!Refresh) {
      Refresh = new BitCastInst(Pointer, Pointer->getType(), "",
                                Epoch->getIterator());
      Refresh->setMetadata(tag::Refresh, MDNode::get(F.getContext(), {}));
    }
    U->set(Refresh);
  }
}
