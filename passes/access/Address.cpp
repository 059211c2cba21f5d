#include "passes/access/Address.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;

static bool addOffsetOf(const GEPOperator &GEP, const DataLayout &DL,
                        Address &A) {
  const unsigned Width = DL.getIndexTypeSizeInBits(GEP.getType());
  SmallMapVector<Value *, APInt, 4> Variable;
  APInt Constant(Width, 0);
  if (!GEP.collectOffset(DL, Width, Variable, Constant))
    return false;
  A.Constant = wrappingAdd(A.Constant, Constant.getSExtValue());
  for (const auto &[Index, Scale] : Variable)
    A.Terms.push_back({Index, Scale.getSExtValue()});
  return true;
}

Address Address::of(Value *Pointer, const DataLayout &DL) {
  Address A;
  while (true) {
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Pointer))
      Pointer = Cast->getPointerOperand();
    else if (auto *GEP = dyn_cast<GEPOperator>(Pointer);
             GEP && addOffsetOf(*GEP, DL, A))
      Pointer = GEP->getPointerOperand();
    else
      break;
  }
  A.Base = Pointer;
  return A;
}

Value *Address::emitOffset(IRBuilderBase &B, IntegerType *Ty) const {
  const auto Number = [Ty](int64_t N) {
    return ConstantInt::getSigned(Ty, N, /*ImplicitTrunc=*/true);
  };
  Value *Offset = Number(Constant);
  for (const Term &T : Terms)
    Offset = B.CreateAdd(
        B.CreateMul(B.CreateSExtOrTrunc(T.Index, Ty), Number(T.Scale)), Offset);
  return Offset;
}

bool Address::hasTermsAlignedTo(Align A, const DataLayout &DL) const {
  return all_of(Terms, [&](const Term &T) {
    const unsigned ScaleZeros = countr_zero(uint64_t(T.Scale));
    return ScaleZeros >= Log2(A) ||
           ScaleZeros + computeKnownBits(T.Index, DL).countMinTrailingZeros() >=
               Log2(A);
  });
}

// Removes added constants from an index that is extended as Extension says, and
// returns their sum.
static int64_t peelConstant(Value *&Index, unsigned Extension) {
  int64_t Sum = 0;
  while (true) {
    Value *Rest = nullptr;
    const APInt *Added = nullptr;
    if (!match(Index, m_AddLike(m_Value(Rest), m_APInt(Added))) ||
        Added->getBitWidth() > 64)
      return Sum;
    const auto *Add = dyn_cast<OverflowingBinaryOperator>(Index);
    if (Add && ((Extension == Instruction::SExt && !Add->hasNoSignedWrap()) ||
                (Extension == Instruction::ZExt && !Add->hasNoUnsignedWrap())))
      return Sum;
    Sum = wrappingAdd(Sum, Extension == Instruction::ZExt
                               ? int64_t(Added->getZExtValue())
                               : Added->getSExtValue());
    Index = Rest;
  }
}

AddressFamily AddressFamily::of(const Address &A) {
  AddressFamily Family{{{A.Base, 0, 0}}, A.Constant};
  for (auto [Index, Scale] : A.Terms) {
    unsigned Extension = Instruction::SExt;
    int64_t Peeled = 0;
    if (Index->getType()->isIntegerTy(64)) {
      Peeled = peelConstant(Index, 0);
      Value *Narrow = Index;
      if (match(Index, m_SExtLike(m_Value(Narrow))))
        Extension = Instruction::SExt;
      else if (match(Index, m_ZExt(m_Value(Narrow))))
        Extension = Instruction::ZExt;
      else
        Extension = 0;
      Index = Narrow;
    }
    Peeled = wrappingAdd(Peeled, peelConstant(Index, Extension));
    Family.Constant =
        wrappingAdd(Family.Constant, wrappingMultiply(Peeled, Scale));
    Family.Variable.emplace_back(Index, Extension, Scale);
  }
  sort(Family.Variable);
  return Family;
}
