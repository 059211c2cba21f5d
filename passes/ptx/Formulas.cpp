#include "passes/ptx/Formulas.h"

#include "passes/ptx/Effects.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;
using namespace cudasan::ptx;

template <class T> using Row = std::pair<StringRef, T>;

constexpr Row<unsigned> Spaces[] = {
    {"global", ADDRESS_SPACE_GLOBAL},
    {"shared", ADDRESS_SPACE_SHARED},
    {"shared::cta", ADDRESS_SPACE_SHARED},
    {"shared::cluster", ADDRESS_SPACE_SHARED_CLUSTER},
    {"local", ADDRESS_SPACE_LOCAL},
    {"const", ADDRESS_SPACE_CONST},
    {"param", ADDRESS_SPACE_PARAM},
    {"param::entry", ADDRESS_SPACE_PARAM},
    {"param::func", ADDRESS_SPACE_PARAM},
};

constexpr Row<CmpInst::Predicate> Comparisons[] = {
    {"eq", CmpInst::ICMP_EQ},  {"ne", CmpInst::ICMP_NE},
    {"lt", CmpInst::ICMP_ULT}, {"le", CmpInst::ICMP_ULE},
    {"gt", CmpInst::ICMP_UGT}, {"ge", CmpInst::ICMP_UGE},
    {"lo", CmpInst::ICMP_ULT}, {"ls", CmpInst::ICMP_ULE},
    {"hi", CmpInst::ICMP_UGT}, {"hs", CmpInst::ICMP_UGE},
};

constexpr Row<Instruction::BinaryOps> Operators[] = {
    {"add", Instruction::Add}, {"sub", Instruction::Sub},
    {"and", Instruction::And}, {"or", Instruction::Or},
    {"xor", Instruction::Xor},
};

template <class T, size_t N>
static std::optional<T> lookUp(const Row<T> (&Table)[N],
                               ArrayRef<StringRef> Words) {
  for (const auto &[Word, Meaning] : Table)
    if (is_contained(Words, Word))
      return Meaning;
  return std::nullopt;
}

SmallVector<unsigned, 2> cudasan::ptx::spacesOf(ArrayRef<StringRef> Words) {
  SmallVector<unsigned, 2> Named;
  for (const StringRef Word : Words)
    if (const std::optional<unsigned> Space = lookUp(Spaces, Word))
      Named.push_back(*Space);
  return Named;
}

namespace {
struct IntegerKind {
  unsigned Bits;
  bool IsSigned;
};

struct Computation {
  ArrayRef<StringRef> Words;
  ArrayRef<Value *> Sources;
  IRBuilderBase &B;
  // Only cvt has two: the result's, then the source's.
  SmallVector<IntegerKind, 2> Types;

  bool has(StringRef Word) const { return is_contained(Words, Word); }
  bool isSigned() const { return Types.back().IsSigned; }
  Value *source(size_t Index, unsigned Bits) const {
    return B.CreateZExtOrTrunc(Sources[Index], B.getIntNTy(Bits));
  }
  Value *source(size_t Index) const { return source(Index, Types.back().Bits); }
  Value *pointer(unsigned Space) const {
    return B.CreateIntToPtr(source(0), B.getPtrTy(Space));
  }
  Value *integer(Value *Pointer) const {
    return B.CreatePtrToInt(Pointer, B.getIntNTy(Types.back().Bits));
  }
};
} // namespace

static Value *emitMove(const Computation &C) { return C.source(0); }

static Value *emitNot(const Computation &C) {
  return C.B.CreateNot(C.source(0));
}

static Value *emitNegation(const Computation &C) {
  return C.B.CreateNeg(C.source(0));
}

static Value *emitOperator(const Computation &C) {
  const auto Opcode = lookUp(Operators, C.Words.front());
  return Opcode ? C.B.CreateBinOp(*Opcode, C.source(0), C.source(1)) : nullptr;
}

static Value *emitProduct(const Computation &C) {
  if (C.has("hi"))
    return nullptr;
  const unsigned Bits = C.Types.back().Bits * (C.has("wide") ? 2 : 1);
  const auto Factor = [&](size_t Index) {
    return C.B.CreateIntCast(C.source(Index), C.B.getIntNTy(Bits),
                             C.isSigned());
  };
  Value *Left = Factor(0);
  Value *Product = C.B.CreateMul(Left, Factor(1));
  return C.has("mad") ? C.B.CreateAdd(Product, C.source(2, Bits)) : Product;
}

// PTX clamps the amount, where IR would make poison.
static Value *emitShift(const Computation &C) {
  IRBuilderBase &B = C.B;
  Value *V = C.source(0);
  Value *Last = B.getInt32(C.Types.back().Bits - 1);
  Value *Fits = B.CreateICmpULE(C.source(1, 32), Last);
  Value *Amount = B.CreateZExtOrTrunc(
      B.CreateSelect(Fits, C.source(1, 32), Last), V->getType());
  if (C.has("shr") && C.isSigned())
    return B.CreateAShr(V, Amount);
  return B.CreateSelect(
      Fits, C.has("shr") ? B.CreateLShr(V, Amount) : B.CreateShl(V, Amount),
      Constant::getNullValue(V->getType()));
}

static Value *emitExtreme(const Computation &C) {
  const Intrinsic::ID Min = C.isSigned() ? Intrinsic::smin : Intrinsic::umin;
  const Intrinsic::ID Max = C.isSigned() ? Intrinsic::smax : Intrinsic::umax;
  return C.B.CreateBinaryIntrinsic(C.has("min") ? Min : Max, C.source(0),
                                   C.source(1));
}

static Value *emitComparison(const Computation &C) {
  const auto Compared = lookUp(Comparisons, C.Words);
  const auto Combined = lookUp(Operators, C.Words);
  if (!Compared || (Combined && C.Sources.size() < 3))
    return nullptr;
  Value *Holds = C.B.CreateICmp(
      C.isSigned() ? ICmpInst::getSignedPredicate(*Compared) : *Compared,
      C.source(0), C.source(1));
  return Combined ? C.B.CreateBinOp(*Combined, Holds, C.source(2, 1)) : Holds;
}

static Value *emitSelection(const Computation &C) {
  return C.B.CreateSelect(C.source(2, 1), C.source(0), C.source(1));
}

// A result narrower than a register is extended in ways that we do not follow.
static Value *emitConversion(const Computation &C) {
  if (C.Types.size() != 2 || C.Types.front().Bits < 32)
    return nullptr;
  return C.B.CreateIntCast(C.source(0), C.B.getIntNTy(C.Types.front().Bits),
                           C.isSigned());
}

static Value *emitSpaceConversion(const Computation &C) {
  const std::optional<unsigned> Space = lookUp(Spaces, C.Words);
  if (!Space || *Space == ADDRESS_SPACE_PARAM || C.Types.back().Bits != 64)
    return nullptr;
  unsigned From = *Space, To = ADDRESS_SPACE_GENERIC;
  if (C.has("to"))
    std::swap(From, To);
  return C.integer(C.B.CreateAddrSpaceCast(C.pointer(From), C.B.getPtrTy(To)));
}

static Value *emitMapping(const Computation &C) {
  const bool IsGeneric = !C.has("shared::cluster");
  return C.integer(C.B.CreateIntrinsic(
      IsGeneric ? Intrinsic::nvvm_mapa : Intrinsic::nvvm_mapa_shared_cluster,
      {C.pointer(IsGeneric ? ADDRESS_SPACE_GENERIC : ADDRESS_SPACE_SHARED),
       C.source(1, 32)}));
}

namespace {
struct Formula {
  unsigned SourceCount;
  Value *(*Emit)(const Computation &);
};
} // namespace

constexpr Row<Formula> Formulas[] = {
    {"mov", {1, emitMove}},        {"not", {1, emitNot}},
    {"neg", {1, emitNegation}},    {"add", {2, emitOperator}},
    {"sub", {2, emitOperator}},    {"and", {2, emitOperator}},
    {"or", {2, emitOperator}},     {"xor", {2, emitOperator}},
    {"mul", {2, emitProduct}},     {"mad", {3, emitProduct}},
    {"shl", {2, emitShift}},       {"shr", {2, emitShift}},
    {"min", {2, emitExtreme}},     {"max", {2, emitExtreme}},
    {"setp", {2, emitComparison}}, {"selp", {3, emitSelection}},
    {"cvt", {1, emitConversion}},  {"cvta", {1, emitSpaceConversion}},
    {"mapa", {2, emitMapping}},
};

// Any other modifier, such as .sat or a real type, changes the meaning.
static bool isUnderstood(StringRef Modifier) {
  return is_contained({"to", "wide"}, Modifier) || lookUp(Spaces, Modifier) ||
         lookUp(Comparisons, Modifier) || lookUp(Operators, Modifier);
}

static std::optional<IntegerKind> integerKindOf(StringRef Word) {
  if (Word == "pred")
    return IntegerKind{1, false};
  const unsigned Bits = bitsOfType(Word);
  if (Bits < 8 || Bits > 64 || Word.contains('f') || Word.contains('x'))
    return std::nullopt;
  return IntegerKind{Bits, Word.starts_with("s")};
}

Value *cudasan::ptx::emitFormula(ArrayRef<StringRef> Words,
                                 ArrayRef<Value *> Sources, IRBuilderBase &B) {
  const std::optional<Formula> Found = lookUp(Formulas, Words.front());
  if (!Found || Sources.size() < Found->SourceCount ||
      is_contained(Sources, nullptr))
    return nullptr;
  Computation C{Words, Sources, B, {}};
  for (const StringRef Modifier : Words.drop_front())
    if (const std::optional<IntegerKind> Kind = integerKindOf(Modifier))
      C.Types.push_back(*Kind);
    else if (!isUnderstood(Modifier))
      return nullptr;
  return C.Types.empty() ? nullptr : Found->Emit(C);
}
