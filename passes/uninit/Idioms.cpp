#include "passes/uninit/Idioms.h"

#include "passes/access/Roots.h"
#include "passes/uninit/Locals.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;

static bool isSameExpression(Value *A, Value *B, unsigned &Budget) {
  A = uninit::stripRegisterRead(A);
  B = uninit::stripRegisterRead(B);
  if (A == B)
    return true;
  auto *First = dyn_cast<Instruction>(A), *Second = dyn_cast<Instruction>(B);
  if (!First || !Second || Budget == 0 || isa<PHINode, AllocaInst>(First) ||
      First->mayWriteToMemory() || !First->isSameOperationAs(Second))
    return false;
  --Budget;
  return all_of(zip(First->operands(), Second->operands()), [&](auto Both) {
    return isSameExpression(std::get<0>(Both), std::get<1>(Both), Budget);
  });
}

bool uninit::isSameExpression(Value *A, Value *B) {
  unsigned Budget = 32;
  return ::isSameExpression(A, B, Budget);
}

// Looks through C's promotion of a narrow integer.
static Value *stripWidening(Value *V) {
  return isa<ZExtInst, SExtInst>(V) ? cast<CastInst>(V)->getOperand(0) : V;
}

// Whether Ends accepts a use of Start, or of what Passes lets its value reach.
static bool reaches(Instruction &Start, function_ref<bool(User &)> Passes,
                    function_ref<bool(User &)> Ends) {
  // Enough for each bit of a long word to be set or cleared in turn.
  constexpr size_t MostVisited = 512;
  SmallSetVector<Value *, 8> Carriers;
  Carriers.insert(&Start);
  for (size_t Next = 0; Next < std::min(Carriers.size(), MostVisited); ++Next)
    for (const Use &U : Carriers[Next]->uses()) {
      User &Taker = *U.getUser();
      if (isa<StoreInst>(Taker) && U.getOperandNo() != 0)
        continue;
      if (Ends(Taker))
        return true;
      if (isa<PHINode, SelectInst>(Taker) || Passes(Taker))
        Carriers.insert(&Taker);
    }
  return false;
}

bool uninit::isWrittenBack(Instruction &Op, Value *Word) {
  Word = stripRegisterRead(stripWidening(Word));
  auto *Load = dyn_cast<LoadInst>(Word);
  if (!Load && !isa<PHINode>(Word))
    return false;
  const auto ChangesBits = [](User &U) {
    return isa<TruncInst, ZExtInst, SExtInst>(U) ||
           match(&U, m_Shift(m_Value(), m_Value())) ||
           match(&U, m_BitwiseLogic(m_Value(), m_Value()));
  };
  return reaches(Op, ChangesBits, [&](User &U) {
    auto *Store = dyn_cast<StoreInst>(&U);
    if (!Load || !Store)
      return &U == Word;
    return isSameExpression(rootOf(Store->getPointerOperand()),
                            rootOf(Load->getPointerOperand()));
  });
}

bool uninit::mayUpdate(Instruction &Op, Value *Word) {
  return !isa<LoadInst>(stripWidening(Word)) || isWrittenBack(Op, Word);
}

bool uninit::mayMove(const Use &U) {
  auto &I = *cast<Instruction>(U.getUser());
  switch (I.getOpcode()) {
  case Instruction::Select:
    return U.getOperandNo() != 0 || I.getType()->isIntOrIntVectorTy(1);
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    return isa<Constant>(I.getOperand(1));
  case Instruction::Or:
    return isa<Constant>(I.getOperand(1)) ||
           U->getType()->getScalarSizeInBits() >
               stripWidening(U)->getType()->getScalarSizeInBits() ||
           cast<PossiblyDisjointInst>(I).isDisjoint() || mayUpdate(I, U);
  case Instruction::Call:
    // A shuffle.
    return isa<IntrinsicInst>(I) && cast<CallInst>(I).isConvergent();
  default:
    return I.getOpcode() == Instruction::And ||
           isa<PHINode, FreezeInst, BitCastInst, TruncInst, ZExtInst, SExtInst,
               PtrToIntInst, IntToPtrInst, AddrSpaceCastInst, ShuffleVectorInst,
               ExtractElementInst, InsertElementInst, ExtractValueInst,
               InsertValueInst>(I);
  }
}

Constant *uninit::matchMinMax(Instruction &I, Value *&A, Value *&B) {
  Type *Ty = I.getType();
  if (Ty->isFloatingPointTy()) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    const StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
    const bool IsMin = Name.contains("minnum") || Name.contains("fmin");
    if ((!IsMin && !Name.contains("maxnum") && !Name.contains("fmax")) ||
        Name.contains(".nan"))
      return nullptr;
    A = I.getOperand(0);
    B = I.getOperand(1);
    return ConstantFP::getInfinity(Ty, /*Negative=*/IsMin);
  }
  if (!Ty->isIntegerTy())
    return nullptr;
  const auto Limit = [Ty](Intrinsic::ID Which) {
    return MinMaxIntrinsic::getSaturationPoint(Which, Ty);
  };
  if (match(&I, m_UMin(m_Value(A), m_Value(B))))
    return Limit(Intrinsic::umin);
  if (match(&I, m_UMax(m_Value(A), m_Value(B))))
    return Limit(Intrinsic::umax);
  if (match(&I, m_SMin(m_Value(A), m_Value(B))))
    return Limit(Intrinsic::smin);
  return match(&I, m_SMax(m_Value(A), m_Value(B))) ? Limit(Intrinsic::smax)
                                                   : nullptr;
}

bool uninit::makesRoomForField(Instruction &Or, Value *Operand) {
  Value *Word = nullptr;
  return match(Operand, m_And(m_Value(), m_Unless(m_Constant()))) ||
         (match(Operand, m_LogicalShift(m_Value(Word), m_Value())) &&
          isWrittenBack(Or, Word));
}

static bool isSwapOf(Value *Found, Value *Expected) {
  if (Value *Pair = nullptr; match(Found, m_ExtractValue<0>(m_Value(Pair))))
    Found = Pair;
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(Found))
    return uninit::isSameExpression(Swap->getCompareOperand(), Expected);
  auto *Call = dyn_cast<CallInst>(Found);
  return Call && Call->getCalledOperand()->getName().contains("atomicCAS") &&
         Call->arg_size() >= 3 &&
         uninit::isSameExpression(Call->getArgOperand(1), Expected);
}

bool uninit::testsSwap(ICmpInst &Compare) {
  Value *A = Compare.getOperand(0), *B = Compare.getOperand(1);
  return Compare.isEquality() && (isSwapOf(A, B) || isSwapOf(B, A));
}

bool uninit::isStoredUnchanged(Instruction &Load) {
  return reaches(
      Load, [](User &) { return false; },
      [](User &U) {
        return isa<StoreInst>(U) && !isStoreForDebugger(cast<StoreInst>(U));
      });
}

bool uninit::isStoreForDebugger(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  const auto *Local =
      Store ? dyn_cast<AllocaInst>(Store->getPointerOperand()) : nullptr;
  return Local && all_of(Local->users(), [Local](const User *U) {
           return isa<LifetimeIntrinsic>(U) ||
                  (isa<StoreInst>(U) && U->getOperand(0) != Local);
         });
}
