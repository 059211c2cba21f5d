#include "passes/uninit/Propagation.h"

#include "passes/uninit/Idioms.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan::uninit;

static unsigned elementCount(const Type *Ty) {
  const auto *Vector = dyn_cast<FixedVectorType>(Ty);
  return Vector ? Vector->getNumElements() : 1;
}

static bool mentionsAny(StringRef Text, ArrayRef<StringRef> Words) {
  return any_of(Words, [Text](StringRef Word) { return Text.contains(Word); });
}

// Whether a call's result may be a mix of its operands' bits, or depend on
// other lanes.
static bool picksBits(const CallInst &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  const StringRef Text =
      Asm ? Asm->getAsmString() : Call.getCalledOperand()->getName();
  const bool Packs = Call.arg_size() > 1 &&
                     mentionsAny(Text, {"mov.b", "cvt.", "f2f", "f2bf"});
  // A setp with its selp only selects between constants.
  const bool Selects = Text.contains("sel") && !Text.contains("setp");
  return Packs || Selects ||
         mentionsAny(Text, {".sync", "mma", "slct", "prmt", "bfi", "bfe", "fsh",
                            "shf", "lop3", "and.", "or.", "@", "["});
}

static bool keepsNaN(const Instruction &I) {
  return I.getType()->isFloatingPointTy() &&
         (match(&I, m_Intrinsic<Intrinsic::fma>()) ||
          match(&I, m_Intrinsic<Intrinsic::fmuladd>()) ||
          isa<BinaryOperator, UnaryOperator, FPExtInst, FPTruncInst, FreezeInst,
              SelectInst>(I));
}

bool cudasan::uninit::mayHideNaN(PHINode &Phi) {
  constexpr size_t MostVisited = 16;
  SmallSetVector<Instruction *, MostVisited> Sources;
  Sources.insert(&Phi);
  for (size_t Next = 0; Next < std::min(Sources.size(), MostVisited); ++Next) {
    Instruction &I = *Sources[Next];
    if (isa<FCmpInst, SIToFPInst, UIToFPInst>(I) ||
        (isa<IntrinsicInst>(I) &&
         mentionsAny(cast<CallInst>(I).getCalledFunction()->getName(),
                     {"min", "max"})))
      return true;
    if (isa<PHINode, SelectInst>(I))
      for (Value *Operand : I.operand_values())
        if (auto *Source = dyn_cast<Instruction>(Operand))
          Sources.insert(Source);
  }
  return false;
}

static bool isCoveredBy(const Taint &T, const Taint &Other) {
  return all_of(T, [&](const Term &Each) {
    return any_of(Other, [&](const Term &Theirs) {
      return Theirs.Source == Each.Source && !(Each.Mask & ~Theirs.Mask);
    });
  });
}

namespace {
class Propagator : public InstVisitor<Propagator, Taint> {
public:
  Propagator(Instruction &I, function_ref<Taint(Value *)> TaintOf,
             FlagPool &Pool)
      : Inst(I), TaintOf(TaintOf), Pool(Pool), DL(I.getDataLayout()),
        Width(taintWidth(I.getType(), DL)) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): as InstVisitor
  // intends.
  Taint visitInstruction(Instruction &I) { return smear(I.operands()); }
  Taint visitFreezeInst(FreezeInst &I) { return of(I.getOperand(0)); }
  Taint visitICmpInst(ICmpInst &I) {
    return testsSwap(I) ? Taint() : smear(I.operands());
  }
  Taint visitCallInst(CallInst &Call);
  Taint visitCastInst(CastInst &Cast);
  Taint visitBinaryOperator(BinaryOperator &Op);
  Taint visitSelectInst(SelectInst &Select);
  Taint visitShuffleVectorInst(ShuffleVectorInst &Shuffle);
  Taint visitExtractElementInst(ExtractElementInst &I);
  Taint visitInsertElementInst(InsertElementInst &I);
  Taint visitExtractValueInst(ExtractValueInst &I);
  Taint visitInsertValueInst(InsertValueInst &I);
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  Taint of(Value *V) const {
    return keepsNaN(Inst) ? TaintOf(V) : Pool.resolveNaN(TaintOf(V), V);
  }
  Taint smear(const Taint &Operand, Type *From) const;
  Taint smear(Value *Operand) const {
    return smear(of(Operand), Operand->getType());
  }
  Taint smear(iterator_range<Use *> Operands) const;
  Taint place(const Taint &Field, unsigned FirstBit) const;
  Taint insert(Value *Whole, Value *Field, unsigned FirstBit) const;
  Taint masked(Value *A, Value *B, Test Passes) const;
  Taint unlessDecided(const Taint &T, Value *Other, Constant *Deciding) const;
  Taint product(Value *A, Value *B) const;
  bool isRunning(Value *Own, Value *Other) const;
  std::optional<Taint> extreme() const;
  Taint updated(BinaryOperator &Op, unsigned Side, const Taint &T) const;
  Taint bitwise(BinaryOperator &Op, unsigned Side) const;
  std::optional<Taint> cancelled(BinaryOperator &Op) const;
  Taint shifted(BinaryOperator &Op) const;
  Taint arithmetic(BinaryOperator &Op) const;
  unsigned offsetOf(Type *Whole, ArrayRef<unsigned> Path) const;

  Instruction &Inst;
  const function_ref<Taint(Value *)> TaintOf;
  FlagPool &Pool;
  const DataLayout &DL;
  const unsigned Width;
};
} // namespace

// Any unwritten bit spoils the result, or its element of a vector.
Taint Propagator::smear(const Taint &Operand, Type *From) const {
  const unsigned Count = elementCount(Inst.getType());
  const bool IsByElement = elementCount(From) == Count;
  return Operand.map([&](Term &T) {
    const unsigned Step = T.Bits.getBitWidth() / Count;
    APInt Spoiled = APInt::getZero(Width);
    for (unsigned Index = 0; Index < Count; ++Index)
      if (!IsByElement || !T.Bits.extractBits(Step, Index * Step).isZero())
        Spoiled.setBits(Index * Width / Count, (Index + 1) * Width / Count);
    T = {T.Source, T.Mask, Spoiled, Change::Computed, false, T.NeedsNaN};
  });
}

Taint Propagator::smear(iterator_range<Use *> Operands) const {
  Taint Result;
  for (Value *Operand : Operands)
    Result.add(smear(Operand));
  return Result;
}

Taint Propagator::visitCallInst(CallInst &Call) {
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call);
  const bool IsPure =
      Call.isInlineAsm() ||
      (Intrinsic && Call.doesNotAccessMemory() && !Call.isConvergent());
  if (!IsPure || picksBits(Call))
    return {};
  if (Intrinsic &&
      mentionsAny(Call.getCalledFunction()->getName(), {"mul24", "mulhi"}))
    return smear(product(Call.getArgOperand(0), Call.getArgOperand(1)),
                 Call.getType());
  const std::optional<Taint> OfExtreme = extreme();
  return OfExtreme ? *OfExtreme : smear(Call.args());
}

Taint Propagator::visitCastInst(CastInst &Cast) {
  Value *Source = Cast.getOperand(0);
  if (!isa<BitCastInst>(Cast) &&
      (Cast.getType()->isVectorTy() || !Cast.getType()->isIntOrPtrTy() ||
       !Source->getType()->isIntOrPtrTy()))
    return smear(Source);
  // A bool takes all of its byte.
  const bool Spreads =
      isa<SExtInst>(Cast) || (Width == 8 && Source->getType()->isIntegerTy(1));
  return of(Source).map([&](Term &T) {
    T.Bits = Spreads ? T.Bits.sext(Width) : T.Bits.zextOrTrunc(Width);
    T.IsPart &= !T.Bits.isAllOnes();
  });
}

// Each operand counts unless the other is written and decides the result.
Taint Propagator::masked(Value *A, Value *B, Test Passes) const {
  const Taint OfA = of(A), OfB = of(B);
  if (A->getType()->isVectorTy())
    return {};
  Taint Result = Pool.gate(OfA, B, Passes, OfB);
  Result.add(Pool.gate(OfB, A, Passes, OfA));
  return Result;
}

// T, unless the other operand is written and has the value that decides the
// result.
Taint Propagator::unlessDecided(const Taint &T, Value *Other,
                                Constant *Deciding) const {
  if (T.empty() || Other == Deciding)
    return {};
  if (isa<Constant>(Other) || Other->getType()->isVectorTy())
    return T;
  if (const auto *Number = dyn_cast<ConstantInt>(Deciding))
    if (const KnownBits Known = computeKnownBits(Other, DL);
        Known.Zero.intersects(Number->getValue()) ||
        !Known.One.isSubsetOf(Number->getValue()))
      return T;
  return Pool.gate(T, Other, {Test::Differs, Deciding}, of(Other));
}

Taint Propagator::product(Value *A, Value *B) const {
  Constant *Zero = Constant::getNullValue(A->getType());
  Taint Result = unlessDecided(of(A), B, Zero);
  Result.add(unlessDecided(of(B), A, Zero));
  return Result;
}

// Whether Own accumulates, as a running maximum does. It is not tested against
// each element, which would slow its loop.
bool Propagator::isRunning(Value *Own, Value *Other) const {
  const auto *Earlier = dyn_cast<Instruction>(Own);
  return Earlier && !TaintOf(Other).empty() && TaintOf(Own).isComputed() &&
         (isa<PHINode>(Earlier) || Earlier->isSameOperationAs(&Inst));
}

// The taint of a minimum or a maximum. An operand that is loaded is not tested
// for being an infinity, since that too would slow a loop.
std::optional<Taint> Propagator::extreme() const {
  Value *A = nullptr, *B = nullptr;
  Constant *Limit = matchMinMax(Inst, A, B);
  if (!Limit)
    return std::nullopt;
  Taint Result;
  for (const auto &[Own, Other] : {std::pair(A, B), {B, A}})
    Result.add(isRunning(Own, Other) ||
                       (isa<ConstantFP>(Limit) && !TaintOf(Other).empty())
                   ? of(Own)
                   : unlessDecided(of(Own), Other, Limit));
  return smear(Result, A->getType());
}

// Flags cannot say which bits a variable mask has set or cleared. So as in
// memory, the word counts as written once any of its bits is.
Taint Propagator::updated(BinaryOperator &Op, unsigned Side,
                          const Taint &T) const {
  Value *Mask = Op.getOperand(1 - Side);
  if (Op.getOpcode() == Instruction::Or)
    return Pool.gate(T, Mask, IsZero, of(Mask));
  Taint Result = Pool.gate(
      T, Mask, {Test::Equals, Constant::getAllOnesValue(Op.getType())});
  // A mask that keeps few bits reads them.
  if (!isWrittenBack(Op, Op.getOperand(Side)))
    Result.add(Pool.gate(T.asComputed(), Mask, {Test::IsSparse}, of(Mask)));
  return Result;
}

// The part that one operand of an `and` or an `or` brings.
Taint Propagator::bitwise(BinaryOperator &Op, unsigned Side) const {
  const bool IsAnd = Op.getOpcode() == Instruction::And;
  Value *Own = Op.getOperand(Side), *Other = Op.getOperand(1 - Side);
  const Taint T = of(Own);
  // The field itself may be a masked sum.
  const auto IsTaintedSum = [this](Value *V) {
    return match(V, m_Add(m_Value(), m_Value())) && !TaintOf(V).empty();
  };
  if (T.empty() ||
      (!IsAnd && !isa<Constant>(Other) && makesRoomForField(Op, Own) &&
       none_of(cast<User>(Own)->operand_values(), IsTaintedSum)))
    return {};
  const KnownBits Known = computeKnownBits(Other, DL);
  const APInt Decided = APInt::getSplat(Width, IsAnd ? Known.Zero : Known.One);
  const APInt Kept = APInt::getSplat(Width, IsAnd ? Known.One : Known.Zero);
  const bool IsVector = Op.getType()->isVectorTy();
  const bool MayUpdate = !IsVector && mayUpdate(Op, Own);
  Taint Updated, Rest;
  for (Term Each : T) {
    Each.Bits &= ~Decided;
    const bool IsKept = Each.Bits.isSubsetOf(Kept) ||
                        match(&Op, m_DisjointOr(m_Value(), m_Value()));
    if (!IsKept && !MayUpdate)
      Each.Is = Change::Computed;
    // An `and` may have cleared a bit-field.
    if (!Each.Bits.isAllOnes())
      Each.IsPart |=
          !IsAnd ||
          (IsKept && Each.Is != Change::Computed &&
           (Each.Source->Register || !Kept.isMask() || isWrittenBack(Op, Own)));
    (IsKept || Each.Is == Change::Computed ? Rest : Updated).add(Each);
  }
  if (IsAnd && IsVector && !isa<Constant>(Other))
    return {};
  if (IsAnd)
    Rest = unlessDecided(Rest, Other, Constant::getNullValue(Op.getType()));
  else if (!isRunning(Own, Other))
    Rest = unlessDecided(Rest, Other, Constant::getAllOnesValue(Op.getType()));
  if (!Updated.empty())
    Rest.add(updated(Op, Side, Updated));
  return Rest;
}

// The taint where X cancels out: in `X - X`, `(X + Y) - X`, the same with `^`,
// and `X ^ ((X ^ Y) & Mask)`, which copies bits from Y. The optimizer would
// have folded these, but may not have run.
std::optional<Taint> Propagator::cancelled(BinaryOperator &Op) const {
  const bool IsXor = Op.getOpcode() == Instruction::Xor;
  const unsigned Inverse = IsXor ? Instruction::Xor : Instruction::Add;
  for (const unsigned Side : {1, 0}) {
    Value *X = Op.getOperand(Side), *Rest = Op.getOperand(1 - Side);
    Value *Twin = Rest, *Y = nullptr, *Mask = nullptr;
    const auto Again = m_CombineAnd(m_Value(Twin), SameExpressionAs{X});
    if (IsXor &&
        match(Rest, m_c_And(m_c_Xor(Again, m_Value(Y)), m_Value(Mask))))
      return smear(product(Y, Mask), Op.getType());
    Taint Result;
    if (match(Rest, m_c_BinOp(Inverse, Again, m_Value(Y))))
      Result = smear(Y);
    else if (!match(Rest, Again))
      continue;
    // Two loads of one place may have a store between them.
    if (const Taint Both = smear(X); !Both.empty() || !TaintOf(Twin).empty()) {
      Value *Difference = IRBuilder<>(&Op).CreateXor(X, Twin);
      Result.add(Pool.gate(Both, Difference, IsNotZero));
      Result.add(Pool.gate(smear(Twin), Difference, IsNotZero));
    }
    return Result;
  }
  return std::nullopt;
}

// Carries go only upwards.
Taint Propagator::arithmetic(BinaryOperator &Op) const {
  const unsigned Code = Op.getOpcode();
  if (Code == Instruction::Sub || Code == Instruction::Xor)
    if (const std::optional<Taint> Left = cancelled(Op))
      return *Left;
  Value *A = Op.getOperand(0), *B = Op.getOperand(1);
  Taint Both = Code == Instruction::Mul ? product(A, B) : of(A);
  if (Code != Instruction::Mul)
    Both.add(of(B));
  return Both.map([&](Term &T) {
    if (Code != Instruction::Xor)
      T.Bits.setBitsFrom(T.Bits.countr_zero());
    T.Is = Change::Computed;
    T.IsPart &= !T.Bits.isAllOnes();
  });
}

Taint Propagator::shifted(BinaryOperator &Op) const {
  Value *By = Op.getOperand(1);
  if (const APInt *Amount = nullptr; match(By, m_APInt(Amount)))
    return of(Op.getOperand(0)).map([&](Term &T) {
      // Whole bytes are moved to pack and unpack structs.
      if (Amount->urem(8) != 0)
        T.Is = Change::Computed;
      if (Op.getOpcode() == Instruction::Shl)
        T.Bits <<= *Amount;
      else
        T.Bits = Op.getOpcode() == Instruction::LShr ? T.Bits.lshr(*Amount)
                                                     : T.Bits.ashr(*Amount);
    });
  Taint Result = smear(By);
  for (const Term &Each : of(Op.getOperand(0))) {
    // A variable shift may pick a written field out of a partly unwritten word.
    if (Each.IsPart || (Width > 32 && Each.Is != Change::Computed))
      continue;
    Taint T;
    T.add(Each);
    // The shift may move all of the unwritten bits out.
    if (IRBuilder<> B(&Op); !Each.Bits.isAllOnes())
      T = Pool.gate(T, B.CreateBinOp(Op.getOpcode(), B.getInt(Each.Bits), By),
                    IsNotZero);
    Result.add(smear(T, Op.getType()));
  }
  return Result;
}

Taint Propagator::visitBinaryOperator(BinaryOperator &Op) {
  const unsigned Code = Op.getOpcode();
  Value *A = Op.getOperand(0), *B = Op.getOperand(1);
  if (Code == Instruction::And || Code == Instruction::Or) {
    if (Op.getType()->isIntOrIntVectorTy(1))
      return masked(A, B, Code == Instruction::And ? IsNotZero : IsZero);
    Taint Result = bitwise(Op, 0);
    Result.add(bitwise(Op, 1));
    return Result;
  }
  if (Op.getType()->isVectorTy())
    return smear(Op.operands());
  if (is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul,
                    Instruction::Xor},
                   Code))
    return arithmetic(Op);
  if (Op.isShift())
    return shifted(Op);
  if (Code != Instruction::URem && Code != Instruction::SRem)
    return smear(Op.operands());
  Taint Result = smear(B);
  Result.add(unlessDecided(smear(A), B, ConstantInt::get(Op.getType(), 1)));
  return Result;
}

Taint Propagator::visitSelectInst(SelectInst &Select) {
  Value *A = nullptr, *B = nullptr;
  if (match(&Select, m_LogicalAnd(m_Value(A), m_Value(B))))
    return masked(A, B, IsNotZero);
  if (match(&Select, m_LogicalOr(m_Value(A), m_Value(B))))
    return masked(A, B, IsZero);
  if (const std::optional<Taint> OfExtreme = extreme())
    return *OfExtreme;
  Value *Condition = Select.getCondition();
  Taint Result = smear(Condition);
  if (Condition->getType()->isVectorTy())
    return Result;
  const Taint Decisive = Result;
  for (const auto &[Arm, Passes] : {std::pair(Select.getTrueValue(), IsNotZero),
                                    {Select.getFalseValue(), IsZero}})
    if (const Taint T = of(Arm); !isCoveredBy(T, Decisive))
      Result.add(Pool.gate(T, Condition, Passes));
  return Result;
}

Taint Propagator::place(const Taint &Field, unsigned FirstBit) const {
  return Field.map([&](Term &T) {
    T.IsPart |= T.Bits.getBitWidth() < 32;
    T.Bits = T.Bits.zextOrTrunc(Width) << FirstBit;
  });
}

Taint Propagator::insert(Value *Whole, Value *Field, unsigned FirstBit) const {
  const unsigned End = FirstBit + taintWidth(Field->getType(), DL);
  Taint Result = of(Whole).map([&](Term &T) {
    T.Bits.clearBits(FirstBit, End);
    T.IsPart |= End - FirstBit < 32;
  });
  Result.add(place(of(Field), FirstBit));
  return Result;
}

static Taint extractField(const Taint &Whole, unsigned FirstBit,
                          unsigned Count) {
  return Whole.within(FirstBit, Count).map([](Term &T) {
    T.IsPart &= !T.Bits.isAllOnes();
  });
}

Taint Propagator::visitShuffleVectorInst(ShuffleVectorInst &Shuffle) {
  const unsigned Step = Width / elementCount(Shuffle.getType());
  const unsigned Count = elementCount(Shuffle.getOperand(0)->getType());
  Taint Result;
  for (const auto &[Index, From] : enumerate(Shuffle.getShuffleMask()))
    if (From >= 0)
      Result.add(place(of(Shuffle.getOperand(From / Count))
                           .within(From % Count * Step, Step),
                       Index * Step));
  return Result;
}

Taint Propagator::visitExtractElementInst(ExtractElementInst &I) {
  const auto *Index = dyn_cast<ConstantInt>(I.getIndexOperand());
  return Index ? extractField(of(I.getVectorOperand()),
                              Index->getZExtValue() * Width, Width)
               : Taint();
}

Taint Propagator::visitInsertElementInst(InsertElementInst &I) {
  const auto *Index = dyn_cast<ConstantInt>(I.getOperand(2));
  const unsigned Count = elementCount(I.getType());
  return Index && Index->getValue().ult(Count)
             ? insert(I.getOperand(0), I.getOperand(1),
                      Index->getZExtValue() * (Width / Count))
             : Taint();
}

unsigned Propagator::offsetOf(Type *Whole, ArrayRef<unsigned> Path) const {
  IRBuilder<> B(Whole->getContext());
  SmallVector<Value *> Indices{B.getInt32(0)};
  for (const unsigned Index : Path)
    Indices.push_back(B.getInt32(Index));
  return DL.getIndexedOffsetInType(Whole, Indices) * 8;
}

Taint Propagator::visitExtractValueInst(ExtractValueInst &I) {
  Value *Whole = I.getAggregateOperand();
  return extractField(of(Whole), offsetOf(Whole->getType(), I.getIndices()),
                      Width);
}

Taint Propagator::visitInsertValueInst(InsertValueInst &I) {
  return insert(I.getAggregateOperand(), I.getInsertedValueOperand(),
                offsetOf(I.getType(), I.getIndices()));
}

Taint cudasan::uninit::propagate(Instruction &I,
                                 function_ref<Taint(Value *)> TaintOf,
                                 FlagPool &Pool) {
  if (taintWidth(I.getType(), I.getDataLayout()) == 0)
    return {};
  return Propagator(I, TaintOf, Pool).visit(I);
}
