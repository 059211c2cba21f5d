#include "passes/uninit/Propagation.h"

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
  // A comparison selects between constants.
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
  Taint smear(Value *Operand) const;
  Taint smear(iterator_range<Use *> Operands) const;
  Taint place(const Taint &Field, unsigned FirstBit) const;
  Taint insert(Value *Whole, Value *Field, unsigned FirstBit) const;
  Taint masked(Value *A, Value *B, Test Passes) const;
  Taint bitwise(BinaryOperator &Op) const;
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
Taint Propagator::smear(Value *Operand) const {
  const unsigned Count = elementCount(Inst.getType());
  const bool IsByElement = elementCount(Operand->getType()) == Count;
  return of(Operand).map([&](Term &T) {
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
  return IsPure && !picksBits(Call) ? smear(Call.args()) : Taint();
}

Taint Propagator::visitCastInst(CastInst &Cast) {
  Value *Source = Cast.getOperand(0);
  if (!isa<BitCastInst>(Cast) &&
      (Cast.getType()->isVectorTy() || !Cast.getType()->isIntOrPtrTy() ||
       !Source->getType()->isIntOrPtrTy()))
    return smear(Source);
  return of(Source).map([&](Term &T) {
    T.Bits =
        isa<SExtInst>(Cast) ? T.Bits.sext(Width) : T.Bits.zextOrTrunc(Width);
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

Taint Propagator::bitwise(BinaryOperator &Op) const {
  const bool IsAnd = Op.getOpcode() == Instruction::And;
  if (Op.getType()->isIntOrIntVectorTy(1))
    return masked(Op.getOperand(0), Op.getOperand(1),
                  IsAnd ? Test::IsNotZero : Test::IsZero);
  Taint Result;
  for (const unsigned Side : {0, 1}) {
    Value *Own = Op.getOperand(Side), *Other = Op.getOperand(1 - Side);
    Taint T = of(Own);
    // `(Word & ~Mask) | Field` writes a field whose place is unknown.
    if (T.empty() || (!IsAnd && !isa<Constant>(Other) &&
                      match(Own, m_And(m_Value(), m_Unless(m_Constant())))))
      continue;
    const KnownBits Known = computeKnownBits(Other, DL);
    const APInt Decided =
        APInt::getSplat(Width, IsAnd ? Known.Zero : Known.One);
    const APInt Kept = APInt::getSplat(Width, IsAnd ? Known.One : Known.Zero);
    T = T.map([&](Term &Each) {
      Each.Bits &= ~Decided;
      if (!Each.Bits.isSubsetOf(Kept) &&
          !match(&Op, m_DisjointOr(m_Value(), m_Value())))
        Each.Is = Change::Computed;
      // This may have cleared a bit-field.
      Each.IsPart |= IsAnd && Each.Is != Change::Computed &&
                     !Each.Bits.isAllOnes() &&
                     (Each.Source->Register || !Kept.isMask());
      Each.IsPart |= !IsAnd && !Each.Bits.isAllOnes();
    });
    if (IsAnd && !isa<Constant>(Other))
      T = Op.getType()->isVectorTy()
              ? Taint()
              : Pool.gate(T, Other, Test::IsNotZero, of(Other));
    Result.add(T);
  }
  return Result;
}

// Carries go only upwards.
Taint Propagator::arithmetic(BinaryOperator &Op) const {
  Value *A = Op.getOperand(0), *B = Op.getOperand(1);
  const auto IsBoolean = [this](Value *V) {
    return computeKnownBits(V, DL).countMaxActiveBits() <= 1;
  };
  Taint Both = of(A);
  Both.add(of(B));
  if (Op.getOpcode() == Instruction::Mul && (IsBoolean(A) || IsBoolean(B)))
    Both = masked(A, B, Test::IsNotZero);
  return Both.map([&](Term &T) {
    if (Op.getOpcode() != Instruction::Xor)
      T.Bits.setBitsFrom(T.Bits.countr_zero());
    T.Is = Change::Computed;
    T.IsPart &= !T.Bits.isAllOnes();
  });
}

Taint Propagator::visitBinaryOperator(BinaryOperator &Op) {
  const unsigned Code = Op.getOpcode();
  if (Code == Instruction::And || Code == Instruction::Or)
    return bitwise(Op);
  if (Op.getType()->isVectorTy())
    return smear(Op.operands());
  if (is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul,
                    Instruction::Xor},
                   Code))
    return arithmetic(Op);
  if (!Op.isShift())
    return smear(Op.operands());
  const APInt *Amount = nullptr;
  if (!match(Op.getOperand(1), m_APInt(Amount))) {
    // It may pick a written field from a word.
    Taint Result = smear(Op.getOperand(1));
    Result.add(of(Op.getOperand(0)).map([](Term &T) {
      T.Mask =
          T.IsPart || (T.Bits.getBitWidth() > 32 && T.Is != Change::Computed)
              ? 0
              : T.Mask;
      T.Bits.setAllBits();
      T.Is = Change::Computed;
    }));
    return Result;
  }
  return of(Op.getOperand(0)).map([&](Term &T) {
    // Whole bytes are moved to pack and unpack structs.
    if (Amount->urem(8) != 0)
      T.Is = Change::Computed;
    if (Code == Instruction::Shl)
      T.Bits <<= *Amount;
    else
      T.Bits = Code == Instruction::LShr ? T.Bits.lshr(*Amount)
                                         : T.Bits.ashr(*Amount);
  });
}

Taint Propagator::visitSelectInst(SelectInst &Select) {
  Value *A = nullptr, *B = nullptr;
  if (match(&Select, m_LogicalAnd(m_Value(A), m_Value(B))))
    return masked(A, B, Test::IsNotZero);
  if (match(&Select, m_LogicalOr(m_Value(A), m_Value(B))))
    return masked(A, B, Test::IsZero);
  Value *Condition = Select.getCondition();
  Taint Result = smear(Condition);
  if (Condition->getType()->isVectorTy())
    return Result;
  const Taint Decisive = Result;
  for (const auto &[Arm, Passes] :
       {std::pair(Select.getTrueValue(), Test::IsNotZero),
        {Select.getFalseValue(), Test::IsZero}})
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
