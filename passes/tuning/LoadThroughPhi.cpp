#include "passes/tuning/LoadThroughPhi.h"

#include "passes/support/Debug.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumLoadsThroughPhi, "tuning",
                  "Loads moved above a phi of locals");

static bool isLocalsAddress(const Value *Pointer, unsigned Levels = 3) {
  if (const auto *Select = dyn_cast<SelectInst>(Pointer))
    return Levels && isLocalsAddress(Select->getTrueValue(), Levels - 1) &&
           isLocalsAddress(Select->getFalseValue(), Levels - 1);
  return isa<AllocaInst>(Pointer->stripInBoundsConstantOffsets());
}

// Returns the phi's users if all of them are loads that could move to the top
// of its block.
static SmallVector<LoadInst *> findLeadingLoads(PHINode &Phi) {
  constexpr unsigned LongestSearch = 32;
  SmallVector<LoadInst *> Loads;
  unsigned Searched = 0;
  BasicBlock &Block = *Phi.getParent();
  for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.end())) {
    if (I.mayHaveSideEffects() || ++Searched > LongestSearch)
      break;
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && Load->getPointerOperand() == &Phi)
      Loads.push_back(Load);
  }
  return Phi.hasNUses(Loads.size()) ? Loads : SmallVector<LoadInst *>();
}

// Two edges to one block could not be split apart.
static bool hasPlainEdges(const BasicBlock *Way) {
  const auto *Branch = dyn_cast<BranchInst>(Way->getTerminator());
  return Branch && (Branch->isUnconditional() ||
                    Branch->getSuccessor(0) != Branch->getSuccessor(1));
}

static void loadOnEachWay(PHINode &Phi, LoadInst &Load) {
  PHINode *Chosen = PHINode::Create(Load.getType(), Phi.getNumIncomingValues(),
                                    Load.getName(), Phi.getIterator());
  for (const Use &Pointer : Phi.incoming_values()) {
    BasicBlock *Way = Phi.getIncomingBlock(Pointer);
    Instruction *Early = Load.clone();
    Early->setOperand(LoadInst::getPointerOperandIndex(), Pointer);
    Early->insertBefore(Way->getTerminator()->getIterator());
    Chosen->addIncoming(Early, Way);
  }
  ++NumLoadsThroughPhi;
  Load.replaceAllUsesWith(Chosen);
  Load.eraseFromParent();
}

bool cudasan::loadThroughPhis(Function &F) {
  const auto IsLocal = [](const Value *V) { return isLocalsAddress(V); };
  bool Changed = false;
  for (BasicBlock *Block : to_vector(make_pointer_range(F)))
    for (PHINode &Phi : make_early_inc_range(Block->phis())) {
      if (!Phi.getType()->isPointerTy() ||
          !all_of(Phi.incoming_values(), IsLocal))
        continue;
      const SmallVector<LoadInst *> Loads = findLeadingLoads(Phi);
      if (Loads.empty() || Block->getUniquePredecessor() ||
          !all_of(Phi.blocks(), hasPlainEdges))
        continue;
      for (BasicBlock *Way : to_vector(predecessors(Block)))
        if (!Way->getSingleSuccessor())
          SplitCriticalEdge(Way, Block);
      Changed = true;
      for (LoadInst *Load : Loads)
        loadOnEachWay(Phi, *Load);
      Phi.eraseFromParent();
    }
  return Changed;
}
