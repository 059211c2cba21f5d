#include "passes/tuning/ColdAddresses.h"

#include "passes/support/Debug.h"
#include "passes/support/Thresholds.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumColdAddresses, "tuning",
                  "Addresses recomputed in cold blocks");

namespace {
class Recomputer {
public:
  Recomputer(Function &F, ArrayRef<BasicBlock *> Cold,
             const SmallPtrSetImpl<const Value *> &Fixed)
      : F(F), Cold(from_range, Cold), Fixed(Fixed), DT(F), LI(DT) {}

  void visit(BasicBlock &Block);

private:
  using Inputs = SmallSetVector<Instruction *, 4>;

  Instruction *asVarying(Value *V) const;
  bool isKeptOnlyFor(Instruction &Address, BasicBlock &Block) const;
  bool findInputs(Value *V, const Loop *L, Inputs &Found, unsigned &Room) const;
  Value *emitAgain(IRBuilderBase &B, Value *V, const Inputs &Saved) const;
  Value *slot(size_t Index);

  Function &F;
  const SmallPtrSet<BasicBlock *, 16> Cold;
  const SmallPtrSetImpl<const Value *> &Fixed;
  const DominatorTree DT;
  const LoopInfo LI;
  SmallVector<AllocaInst *> Slots;
};
} // namespace

Instruction *Recomputer::asVarying(Value *V) const {
  return Fixed.contains(V) ? nullptr : dyn_cast<Instruction>(V);
}

bool Recomputer::isKeptOnlyFor(Instruction &Address, BasicBlock &Block) const {
  return Address.getParent() != &Block &&
         LI.getLoopFor(Address.getParent()) == LI.getLoopFor(&Block) &&
         all_of(Address.users(), [&](User *U) {
           BasicBlock *Where = cast<Instruction>(U)->getParent();
           return !isa<PHINode>(U) &&
                  (Cold.contains(Where) || DT.dominates(Where, &Block));
         });
}

static bool fitsSlot(const Instruction &I) {
  return I.getType()->isIntOrPtrTy() &&
         I.getDataLayout().getTypeStoreSize(I.getType()) <= sizeof(uint64_t);
}

// Returns false if V takes more steps than there is room for.
bool Recomputer::findInputs(Value *V, const Loop *L, Inputs &Found,
                            unsigned &Room) const {
  Instruction *I = asVarying(V);
  if (!I)
    return true;
  const bool IsStep = isa<GetElementPtrInst, CastInst, BinaryOperator>(I) &&
                      !I->isIntDivRem() && I->getType()->isIntOrPtrTy();
  if (!IsStep || (L && !L->contains(I))) {
    Found.insert(I);
    return fitsSlot(*I);
  }
  if (Room == 0)
    return false;
  --Room;
  return all_of(I->operand_values(), [&](Value *Operand) {
    return findInputs(Operand, L, Found, Room);
  });
}

Value *Recomputer::slot(size_t Index) {
  IRBuilder<> B(&*F.getEntryBlock().begin());
  while (Slots.size() <= Index)
    Slots.push_back(B.CreateAlloca(B.getInt64Ty(), nullptr, "cudasan.input"));
  return Slots[Index];
}

Value *Recomputer::emitAgain(IRBuilderBase &B, Value *V,
                             const Inputs &Saved) const {
  Instruction *I = asVarying(V);
  if (!I)
    return V;
  if (const auto *Input = find(Saved, I); Input != Saved.end())
    return B.CreateLoad(I->getType(), Slots[Input - Saved.begin()],
                        /*isVolatile=*/true);
  Instruction *Copy = I->clone();
  for (Use &Operand : Copy->operands())
    Operand.set(emitAgain(B, Operand, Saved));
  return B.Insert(Copy);
}

void Recomputer::visit(BasicBlock &Block) {
  MapVector<Instruction *, SmallVector<Use *, 1>> Needed;
  for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.end()))
    for (Use &U : I.operands())
      if (Instruction *Address = asVarying(U);
          isa_and_present<GetElementPtrInst>(Address))
        Needed[Address].push_back(&U);
  Inputs Saved;
  Needed.remove_if([&](const auto &Entry) {
    Inputs Own;
    unsigned Room = threshold::MaxRecomputedSteps;
    if (!isKeptOnlyFor(*Entry.first, Block) ||
        !findInputs(Entry.first, LI.getLoopFor(&Block), Own, Room))
      return true;
    Saved.insert_range(Own);
    return false;
  });
  if (Needed.size() < threshold::MinRecomputedAddresses ||
      Saved.size() >= Needed.size())
    return;

  NumColdAddresses += Needed.size();
  // The inputs go through memory, or the back end would reuse the old addresses
  // after all.
  IRBuilder<> B(&*Block.getFirstNonPHIIt());
  for (const auto &[Index, Input] : enumerate(Saved))
    B.CreateStore(Input, slot(Index), /*isVolatile=*/true);
  for (const auto &[Address, Uses] : Needed)
    for (Use *U : Uses) {
      B.SetInsertPoint(cast<Instruction>(U->getUser()));
      U->set(emitAgain(B, Address, Saved));
    }
}

void cudasan::recomputeColdAddresses(
    Function &F, ArrayRef<BasicBlock *> Cold,
    const SmallPtrSetImpl<const Value *> &Fixed) {
  Recomputer Addresses(F, Cold, Fixed);
  for (BasicBlock *Block : Cold)
    Addresses.visit(*Block);
}
