#include "passes/uninit/Choices.h"

#include "passes/access/AccessMarkers.h"
#include "passes/access/Roots.h"
#include "passes/uninit/Idioms.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

SideEffects::SideEffects(Module &M, CodeOrigins &Origins) : Origins(Origins) {
  for (Function &F : M)
    classify(F);
}

// A recursive function counts as having effects.
void SideEffects::classify(Function &F) {
  if (F.isDeclaration() || !IsPure.try_emplace(&F, false).second)
    return;
  for (Instruction &I : instructions(F)) {
    if (const auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->getCalledFunction())
      classify(*Call->getCalledFunction());
    if (areIn(I, /*IgnoresLocals=*/true))
      return;
  }
  IsPure[&F] = true;
}

bool SideEffects::areIn(Instruction &I, bool IgnoresLocals) const {
  if (isa<UnreachableInst>(I))
    return true;
  if (isa<StoreInst, MemIntrinsic>(I))
    return !(IgnoresLocals &&
             isa<AllocaInst>(rootOf(I.getOperand(isa<StoreInst>(I))))) &&
           !isStoreForDebugger(I);
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    if (const auto Found = IsPure.find(Call->getCalledFunction());
        Found != IsPure.end())
      return !Found->second;
    if (isAssumeLikeIntrinsic(Call) || AccessMarker::of(I) ||
        is_contained<StringRef>({abi::FindBoundsName, abi::RefineBoundsName},
                                Call->getCalledOperand()->getName()))
      return false;
  }
  return I.mayWriteToMemory();
}

// An inlined math function keeps its tables in the caller's frame, so its
// stores to locals are no effect. A user's loop does count as one. The branch
// before a loop mostly tests the loop's bounds, which the loop uses anyway, and
// their flags would take registers throughout.
bool SideEffects::areIn(BasicBlock &Block) const {
  return any_of(Block, [this](Instruction &I) {
    const bool IsOperators = Origins.of(I) == CodeOrigin::Operator;
    return areIn(I, /*IgnoresLocals=*/IsOperators) ||
           (!IsOperators && I.hasMetadata(LLVMContext::MD_loop));
  });
}

// Gathers Head and the blocks between it and Join. Fails if one has effects, or
// if Head's branch decides whether a loop goes on, which then may never end.
bool Choices::findArms(BasicBlock &Head, BasicBlock &Join, Blocks &Arms) {
  constexpr size_t MostBlocks = 128;
  Arms.insert(&Head);
  for (size_t Next = 0; Next < Arms.size(); ++Next)
    for (BasicBlock *Arm : successors(Arms[Next])) {
      if (Arm == &Join)
        continue;
      const auto [Known, IsNew] = HasEffects.try_emplace(Arm);
      if (IsNew)
        Known->second = Effects.areIn(*Arm);
      Arms.insert(Arm);
      if (Arm == &Head || Known->second || Arms.size() > MostBlocks)
        return false;
    }
  return true;
}

// With `A || B`, an arm can be reached without the branch on B. It then needs a
// phi of its own, like the join.
PHINode *Choices::addCondition(const Blocks &Arms, BasicBlock &Join) {
  Value *Condition = Arms.front()->getTerminator()->getOperand(0);
  SmallMapVector<BasicBlock *, PHINode *, 2> Phis;
  const auto Add = [&](BasicBlock *Block) {
    Phis[Block] = PHINode::Create(Condition->getType(), 2, "", Block->begin());
    Added.insert(Phis[Block]);
  };
  for (BasicBlock *Arm : Arms)
    if (!Dominators.dominates(Arms.front(), Arm))
      Add(Arm);
  Add(&Join);
  for (const auto &[Block, Phi] : Phis)
    for (BasicBlock *From : predecessors(Block)) {
      Value *Own = Phis.lookup(From);
      Phi->addIncoming(!Arms.contains(From)
                           ? Constant::getNullValue(Condition->getType())
                       : Own ? Own
                             : Condition,
                       From);
    }
  return Phis[&Join];
}

SmallVector<PHINode *> Choices::tryToAdd(Instruction &Branch) {
  BasicBlock &Head = *Branch.getParent();
  BasicBlock *Join = PostDominators.getNode(&Head)->getIDom()->getBlock();
  Blocks Arms;
  if (!Join || !findArms(Head, *Join, Arms))
    return {};
  Branches.insert(&Branch);
  SmallVector<PHINode *> Chosen;
  for (PHINode &Phi : Join->phis()) {
    SmallPtrSet<Value *, 2> Options;
    for (const Use &U : Phi.incoming_values())
      if (Arms.contains(Phi.getIncomingBlock(U)))
        Options.insert(U);
    if (Options.size() > 1 && !Added.contains(&Phi))
      Chosen.push_back(&Phi);
  }
  if (Chosen.empty())
    return {};
  const size_t Earlier = Added.size();
  PHINode *Condition = addCondition(Arms, *Join);
  for (PHINode *Phi : Chosen)
    Conditions[Phi].push_back(Condition);
  append_range(Chosen, drop_begin(Added, Earlier));
  return Chosen;
}

void Choices::eraseConditions() {
  for (PHINode *Phi : Added)
    Phi->dropAllReferences();
  for (PHINode *Phi : Added.takeVector())
    Phi->eraseFromParent();
}
