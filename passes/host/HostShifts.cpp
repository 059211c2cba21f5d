#include "passes/host/HostShifts.h"

#include "passes/access/Address.h"
#include "runtime/abi/Names.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

// What CUDA promises of every allocation.
constexpr int64_t AllocationAlignment = 256;

static bool mayMoveDown(const Address &A, const Instruction &At) {
  const SimplifyQuery Query(At.getDataLayout(), &At);
  return A.Constant <= -AllocationAlignment ||
         any_of(A.Terms, [&Query](const Address::Term &T) {
           return T.Scale < 0 || !isKnownNonNegative(T.Index, Query);
         });
}

// Whether Pointer may be stored or passed on. Most addresses are only accessed.
static bool mayReachKernel(Instruction &Pointer) {
  SmallSetVector<Value *, 8> Copies;
  Copies.insert(&Pointer);
  for (size_t Next = 0; Next < Copies.size(); ++Next)
    for (User *U : Copies[Next]->users()) {
      const auto *Store = dyn_cast<StoreInst>(U);
      if (isa<PHINode, SelectInst, ExtractElementInst, ShuffleVectorInst>(U))
        Copies.insert(U);
      else if (Store ? Store->getValueOperand() == Copies[Next]
                     : isa<CallBase, ReturnInst, InsertValueInst,
                           InsertElementInst>(U) &&
                           !isa<IntrinsicInst>(U))
        return true;
    }
  return false;
}

static void noteShift(Value *From, Value *To, Instruction *Before) {
  IRBuilder<> B(Before);
  Value *LowBits = B.CreateAnd(B.CreatePtrToInt(To, B.getInt64Ty()),
                               AllocationAlignment - 1);
  Value *Matters = B.CreateFreeze(
      B.CreateAnd(B.CreateIsNull(LowBits), B.CreateICmpULT(To, From)));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      Matters, B.GetInsertPoint(), /*Unreachable=*/false,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights()));
  B.CreateCall(Before->getModule()->getOrInsertFunction(
                   shim::ShiftName, B.getVoidTy(), B.getPtrTy(), B.getPtrTy()),
               {From, To});
}

// A vectorized loop shifts several pointers at once.
static void noteEachLane(Value *From, Instruction &To) {
  // The shift has left its object, which an inbounds offset promises not to.
  To.dropPoisonGeneratingFlags();
  Instruction *Next = To.getNextNode();
  const auto *Lanes = dyn_cast<FixedVectorType>(To.getType());
  for (unsigned I = 0; I < (Lanes ? Lanes->getNumElements() : 1); ++I) {
    const auto Lane = [&](Value *V) {
      return V->getType()->isVectorTy()
                 ? IRBuilder<>(Next).CreateExtractElement(V, I)
                 : V;
    };
    Value *Before = Lane(From), *After = Lane(&To);
    noteShift(Before, After, Next);
  }
}

void cudasan::noteShifts(Module &M) {
  SmallVector<std::pair<Value *, Instruction *>> Shifts;
  Type *Pointer = PointerType::getUnqual(M.getContext());
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isa<GetElementPtrInst>(I) && I.getType()->getScalarType() == Pointer)
        if (const Address A = Address::of(&I, M.getDataLayout());
            A.Base->getType()->getScalarType() == Pointer &&
            !isa<AllocaInst, Constant>(A.Base) && mayMoveDown(A, I) &&
            mayReachKernel(I))
          Shifts.emplace_back(A.Base, &I);
  for (const auto &[From, To] : Shifts)
    noteEachLane(From, *To);
}
