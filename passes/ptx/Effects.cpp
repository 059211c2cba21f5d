#include "passes/ptx/Effects.h"

#include "passes/ptx/MatrixDescriptors.h"
#include "runtime/abi/TensorMaps.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;
using namespace cudasan::ptx;
using abi::AccessType;

constexpr unsigned WarpSize = 32;
constexpr unsigned BarrierBytes = 8;
constexpr unsigned MatrixRowBytes = 16;
constexpr unsigned BulkAlignment = 16;
constexpr unsigned TileAlignment = 128;
constexpr unsigned TensorMapBytes = 128;

unsigned ptx::bitsOfType(StringRef Word) {
  const unsigned Lanes = Word.consume_back("x2") ? 2 : 1;
  unsigned Bits = 0;
  for (const StringRef Kind : {"bf", "tf", "b", "f", "s", "u"})
    if (Word.consume_front(Kind))
      return Word.getAsInteger(10, Bits) || !isPowerOf2_32(Bits) || Bits > 128
                 ? 0
                 : Bits * Lanes;
  return 0;
}

static unsigned elementBitsOf(ArrayRef<StringRef> Words) {
  for (const StringRef Word : Words)
    if (const unsigned Bits = bitsOfType(Word))
      return Bits;
  return 0;
}

namespace {
// What a rule reads and fills in.
struct Description {
  const MemoryOperation &Op;
  IRBuilderBase &B;
  Effects Result;

  bool has(StringRef Word) const { return is_contained(Op.Words, Word); }

  // The N of a modifier such as "v4".
  unsigned count(StringRef Prefix) const {
    for (StringRef Word : Op.Words)
      if (unsigned N = 0;
          Word.consume_front(Prefix) && !Word.getAsInteger(10, N))
        return N;
    return 1;
  }

  Value *number(size_t Index) const {
    return Index < Op.Numbers.size() ? Op.Numbers[Index] : nullptr;
  }

  void giveUp() { Result.IsComplete = false; }

  void touch(size_t Index, AccessType Type, Value *Size, uint64_t Alignment,
             Value *IsActive = nullptr) {
    if (Index >= Op.Addresses.size() || !Op.Addresses[Index] || !Size)
      return giveUp();
    Result.Accesses.push_back({nullptr, Op.Addresses[Index],
                               B.CreateZExtOrTrunc(Size, B.getInt64Ty()),
                               Align(Alignment), Type, IsActive});
  }

  void touchAligned(size_t Index, AccessType Type, uint64_t Size) {
    if (!isPowerOf2_64(Size) || Size > 32)
      return giveUp();
    touch(Index, Type, B.getInt64(Size), Size);
  }

  // Null if the instruction's map or handle is unknown.
  DelegatedAccess *delegate(DelegatedAccess::AccessKind Kind, AccessType Type) {
    if (!Op.Through || !Op.Through->getType()->isIntegerTy(64)) {
      giveUp();
      return nullptr;
    }
    Result.Delegated.push_back({Kind, Type, Op.Through, B.getTrue()});
    return &Result.Delegated.back();
  }

  // An asynchronous operation may name an mbarrier after its own addresses.
  void touchBarrierIfAny(size_t Index) {
    if (Index < Op.Addresses.size())
      touchAligned(Index, AccessType::Write, BarrierBytes);
  }
};

struct MatrixShape {
  unsigned M = 0, N = 0, K = 0;
};
} // namespace

static void describeNothing(Description &) {}

static void describeUnknown(Description &D) { D.giveUp(); }

template <AccessType Type> static void describeTransfer(Description &D) {
  D.touchAligned(0, Type,
                 uint64_t(elementBitsOf(D.Op.Words)) * D.count("v") / 8);
  D.touchBarrierIfAny(1);
}

static void describeBarrier(Description &D) {
  const bool Waits =
      any_of(D.Op.Words, [](StringRef Word) { return Word.ends_with("wait"); });
  D.touchAligned(0, Waits ? AccessType::Read : AccessType::Write, BarrierBytes);
}

static void describeBulkStore(Description &D) {
  D.touch(0, AccessType::Write, D.number(0), 8);
}

static void describeBulkCopy(Description &D) {
  // A mask picks the bytes that are written.
  if (D.has("cp_mask") || D.has("bytemask"))
    return D.giveUp();
  D.touch(1, AccessType::Read, D.number(0), BulkAlignment);
  D.touch(0, AccessType::Write, D.number(0), BulkAlignment);
  D.touchBarrierIfAny(2);
}

// A load names its tile, map and mbarrier, a store or reduction its map and
// tile, and a prefetch only its map.
static void describeTensorCopy(Description &D) {
  const MemoryOperation &Op = D.Op;
  const bool TakesOtherRows = any_of(Op.Words, [](StringRef Word) {
    return Word.ends_with("gather4") || Word.ends_with("scatter4") ||
           Word == "w" || Word.starts_with("im2col::w");
  });
  if (TakesOtherRows || Op.Coordinates.empty() ||
      Op.Coordinates.size() > abi::MaxTensorRank ||
      Op.Offsets.size() > abi::MaxTensorRank - 2 ||
      is_contained(Op.Coordinates, nullptr) ||
      is_contained(Op.Offsets, nullptr))
    return D.giveUp();
  const bool Stores = Op.Addresses.size() == 2;
  DelegatedAccess *Copy = D.delegate(
      D.has("im2col") || D.has("im2col_no_offs") ? DelegatedAccess::Im2colCopy
                                                 : DelegatedAccess::TiledCopy,
      Stores ? AccessType::Write : AccessType::Read);
  if (!Copy)
    return;
  Copy->Coordinates = Op.Coordinates;
  Copy->Offsets = Op.Offsets;
  if (Op.Addresses.size() == 1)
    return;
  D.touch(Stores, Stores ? AccessType::Read : AccessType::Write,
          D.B.getInt64(abi::LeastTileBytes), TileAlignment);
  Copy->HasTile = !D.Result.Accesses.empty();
  if (Copy->HasTile)
    D.Result.Accesses.back().Role = AccessRole::Tile;
  D.touchBarrierIfAny(2);
}

// tensormap.replace changes a map, and tensormap.cp_fenceproxy copies one.
static void describeMapUpdate(Description &D) {
  for (size_t Index = D.Op.Addresses.size(); Index--;)
    D.touch(Index, Index ? AccessType::Read : AccessType::Write,
            D.B.getInt64(TensorMapBytes), 1);
  for (Access &A : D.Result.Accesses)
    A.Role = AccessRole::MapUpdate;
}

template <DelegatedAccess::AccessKind Kind, AccessType Type = AccessType::Read>
static void describeHandleUse(Description &D) {
  D.delegate(Kind, Type);
}

// Rewrites `Condition ? N : 0` as N under a predicate, because only a fixed
// size can be merged with others or checked before a loop.
static Value *splitOffPredicate(IRBuilderBase &B, Value *&Size) {
  Value *Condition = nullptr, *Full = nullptr;
  uint64_t Shift = 0;
  const bool IfTrue =
      match(Size, m_Select(m_Value(Condition), m_Value(Full), m_Zero()));
  if (IfTrue ||
      match(Size, m_Select(m_Value(Condition), m_Zero(), m_Value(Full)))) {
    // Triton has a select for each mask.
    Value *Inner = splitOffPredicate(B, Full);
    Size = Full;
    return B.CreateLogicalAnd(IfTrue ? Condition : B.CreateNot(Condition),
                              Inner);
  }
  if (match(Size, m_Shl(m_ZExt(m_Value(Condition)), m_ConstantInt(Shift))) &&
      Condition->getType()->isIntegerTy(1) && Shift < 32) {
    Size = B.getInt64(uint64_t(1) << Shift);
    return Condition;
  }
  return B.CreateIsNotNull(Size);
}

// The destination is filled up with zeros if less than all is read.
static void describeThreadCopy(Description &D) {
  auto *Full = dyn_cast_or_null<ConstantInt>(D.number(0));
  if (!Full || !is_contained({4U, 8U, 16U}, Full->getZExtValue()))
    return D.giveUp();
  const bool IsPartial = D.Op.Numbers.size() > 1U + D.has("L2::cache_hint");
  Value *Size = IsPartial ? D.number(1) : Full;
  Value *IsActive = nullptr;
  if (Size && Size->getType()->isIntegerTy(1)) {
    IsActive = D.B.CreateNot(Size);
    Size = Full;
  } else if (Size) {
    IsActive = splitOffPredicate(D.B, Size);
  }
  D.touch(1, AccessType::Read, Size, Full->getZExtValue(), IsActive);
  D.touchAligned(0, AccessType::Write, Full->getZExtValue());
}

// Each of the first lanes names one row; the other lanes' addresses are unused.
template <AccessType Type> static void describeMatrixRows(Description &D) {
  const unsigned Rows = (D.has("m16n16") ? 16 : 8) * D.count("x");
  Value *NamesRow = nullptr;
  if (Rows < WarpSize)
    NamesRow = D.B.CreateICmpULT(
        D.B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}),
        D.B.getInt32(Rows));
  D.touch(0, Type, D.B.getInt64(MatrixRowBytes), MatrixRowBytes, NamesRow);
}

static std::optional<MatrixShape> shapeOf(ArrayRef<StringRef> Words) {
  for (StringRef Word : Words)
    if (MatrixShape S;
        Word.consume_front("m") && !Word.consumeInteger(10, S.M) &&
        Word.consume_front("n") && !Word.consumeInteger(10, S.N) &&
        Word.consume_front("k") && !Word.getAsInteger(10, S.K))
      return S;
  return std::nullopt;
}

std::optional<MatrixTile> ptx::tileOf(ArrayRef<StringRef> Words) {
  const std::optional<MatrixShape> Shape = shapeOf(Words);
  if (!Shape || !elementBitsOf(Words))
    return std::nullopt;
  MatrixTile Tile = {is_contained(Words, "b") ? Shape->K : Shape->M,
                     is_contained(Words, "a") ? Shape->K : Shape->N,
                     elementBitsOf(Words)};
  if (is_contained(Words, "col"))
    std::swap(Tile.Lines, Tile.Length);
  return Tile;
}

// Every lane answers for the whole tile, from its first element to its last.
// The hardware splits it into loads that need less alignment than PTX asks for,
// and programs rely on that.
static void describeTile(Description &D) {
  IRBuilderBase &B = D.B;
  const std::optional<MatrixTile> Tile = tileOf(D.Op.Words);
  if (!Tile)
    return D.giveUp();
  const auto [Lines, Length, Bits] = *Tile;
  Value *Stride = D.Op.Numbers.empty() ? B.getInt32(Length) : D.number(0);
  if (!Stride)
    return D.giveUp();
  Stride = B.CreateSExtOrTrunc(Stride, B.getInt64Ty());
  Value *Elements = B.CreateAdd(B.CreateMul(Stride, B.getInt64(Lines - 1)),
                                B.getInt64(Length));
  D.touch(0, D.has("store") ? AccessType::Write : AccessType::Read,
          B.CreateLShr(B.CreateMul(Elements, B.getInt64(Bits)), 3),
          divideCeil(Bits, 8), B.CreateIsNotNeg(Stride));
}

// The operands are [a-desc,] b-desc, scale-d and, for floats, two signs. Halves
// then have a transposition for each descriptor.
static void describeMatrixProduct(Description &D) {
  const ArrayRef<Value *> Operands = D.Op.Numbers;
  const std::optional<MatrixShape> Shape = shapeOf(D.Op.Words);
  const bool HasHalves = bitsOfType(D.Op.Words.back()) == 16;
  const bool HasIntegers = D.has("s32");
  const size_t Fixed = HasIntegers ? 1 : 3, Each = HasHalves ? 2 : 1;
  if (!Shape || D.has("sp") || Operands.size() <= Fixed)
    return;
  const size_t Count = (Operands.size() - Fixed) / Each;
  for (size_t I = 0; I < Count; ++I) {
    auto *Transposes = dyn_cast_or_null<ConstantInt>(
        HasHalves ? Operands.take_back(Count)[I] : D.B.getFalse());
    if (!Transposes || !Operands[I] || !Operands[I]->getType()->isIntegerTy(64))
      continue;
    if (const std::optional<Access> End =
            emitEndOf({Operands[I], I + 1 == Count ? Shape->N : Shape->M,
                       !Transposes->isZero()},
                      D.B))
      D.Result.Accesses.push_back(*End);
  }
}

namespace {
struct EffectRule {
  StringRef Name;
  // A modifier that must be present, if any.
  StringRef Modifier;
  void (*Describe)(Description &);
};
} // namespace

// The first rule that matches applies.
constexpr EffectRule Rules[] = {
    {"ld", "", describeTransfer<AccessType::Read>},
    {"ldu", "", describeTransfer<AccessType::Read>},
    {"st", "bulk", describeBulkStore},
    {"st", "", describeTransfer<AccessType::Write>},
    {"atom", "", describeTransfer<AccessType::Write>},
    {"red", "", describeTransfer<AccessType::Write>},
    {"cp", "tensor", describeTensorCopy},
    {"cp", "prefetch", describeNothing},
    {"cp", "bulk", describeBulkCopy},
    {"cp", "mbarrier", describeBarrier},
    {"cp", "", describeThreadCopy},
    {"mbarrier", "", describeBarrier},
    {"ldmatrix", "", describeMatrixRows<AccessType::Read>},
    {"stmatrix", "", describeMatrixRows<AccessType::Write>},
    {"wmma", "", describeTile},
    {"wgmma", "", describeMatrixProduct},
    {"tensormap", "", describeMapUpdate},
    {"tex", "", describeHandleUse<DelegatedAccess::Texture>},
    {"tld4", "", describeHandleUse<DelegatedAccess::Texture>},
    {"txq", "", describeHandleUse<DelegatedAccess::Texture>},
    {"suld", "", describeHandleUse<DelegatedAccess::Surface>},
    {"suq", "", describeHandleUse<DelegatedAccess::Surface>},
    {"sust", "",
     describeHandleUse<DelegatedAccess::Surface, AccessType::Write>},
    {"sured", "",
     describeHandleUse<DelegatedAccess::Surface, AccessType::Write>},
    {"prefetch", "", describeNothing},
    {"prefetchu", "", describeNothing},
    {"applypriority", "", describeNothing},
    {"createpolicy", "", describeNothing},
    {"discard", "", describeNothing},
    {"fence", "", describeNothing},
};

Effects ptx::effectsOf(const MemoryOperation &Op, IRBuilderBase &B) {
  Description D{Op, B, {}};
  const EffectRule *Found = find_if(Rules, [&](const EffectRule &R) {
    return R.Name == Op.Words.front() &&
           (R.Modifier.empty() || D.has(R.Modifier));
  });
  (Found == std::end(Rules) ? describeUnknown : Found->Describe)(D);
  return std::move(D.Result);
}

bool ptx::takesHandle(StringRef Name) {
  return is_contained({"tex", "tld4", "txq", "suld", "suq", "sust", "sured"},
                      Name);
}

// The map is the last pointer, and the coordinates and offsets follow it. The
// name ends in the rank.
static void arrangeTensorOperands(MemoryOperation &Op, IRBuilderBase &B) {
  Op.Through = B.CreatePtrToInt(Op.Addresses.pop_back_val(), B.getInt64Ty());
  const bool Loads = is_contained(Op.Words, "g2s");
  Op.Addresses.insert(Op.Addresses.begin() + Loads, nullptr);
  const unsigned Rank = Op.Words.back().front() - '0';
  const ArrayRef<Value *> Numbers = Op.Numbers;
  append_range(Op.Coordinates, Numbers.take_front(Rank));
  if (is_contained(Op.Words, "im2col") && Op.Addresses.size() != 2)
    append_range(Op.Offsets, Numbers.slice(Rank, Rank - 2));
}

// Puts an intrinsic's operands where its instruction has them.
static void arrangeOperands(IntrinsicInst &Call, MemoryOperation &Op,
                            IRBuilderBase &B) {
  for (Value *Argument : Call.args())
    (Argument->getType()->isPointerTy() ? Op.Addresses : Op.Numbers)
        .push_back(Argument);
  if (Op.Words.front() == "wmma") {
    Op.Numbers.clear();
    if (is_contained(Op.Words, "stride"))
      Op.Numbers.push_back(Call.getArgOperand(Call.arg_size() - 1));
  } else if (takesHandle(Op.Words.front())) {
    Op.Through = Call.getArgOperand(0);
  } else if (Op.Words.front() == "cp" && is_contained(Op.Words, "tensor")) {
    arrangeTensorOperands(Op, B);
  } else if (Op.Words.front() == "cp") {
    // The mbarrier of a bulk copy comes before its source.
    if (Op.Addresses.size() == 3)
      std::swap(Op.Addresses[1], Op.Addresses[2]);
    // The size of any other copy is part of the name.
    for (const StringRef Word : Op.Words)
      if (unsigned Size = 0; !Word.getAsInteger(10, Size))
        Op.Numbers.insert(Op.Numbers.begin(), B.getInt32(Size));
  }
}

Effects ptx::effectsOf(IntrinsicInst &Call, IRBuilderBase &B) {
  MemoryOperation Op;
  StringRef Name = Intrinsic::getBaseName(Call.getIntrinsicID());
  Name.consume_front("llvm.nvvm.");
  Name.split(Op.Words, '.');
  arrangeOperands(Call, Op, B);
  // Only ldu takes its size from an overloaded type.
  if (Op.Words.front() == "ldu") {
    Description D{Op, B, {}};
    D.touchAligned(0, AccessType::Read,
                   Call.getDataLayout().getTypeAllocSize(Call.getType()));
    return std::move(D.Result);
  }
  Effects Result = effectsOf(Op, B);
  for (Access &A : Result.Accesses)
    A.IsSkippable = !isAwaited(Op.Words) && Op.Words.front() != "wmma" &&
                    Op.Addresses.size() < 3;
  return Result;
}

bool ptx::isAwaited(ArrayRef<StringRef> Words) {
  return any_of(Words, [](StringRef Word) {
    return Word.starts_with("mbarrier") ||
           is_contained({"bar", "barrier", "sync"}, Word);
  });
}
