#include "passes/bounds/Conditions.h"

#include "passes/access/Roots.h"
#include "passes/support/Target.h"

using namespace llvm;
using namespace cudasan;

Align cudasan::strictestAlignment(const CheckedRange &R) {
  Align Strictest;
  for (const Site &S : R.Sites)
    Strictest = std::max(Strictest, S.Alignment);
  return Strictest;
}

// Only a variable's own alignment is a fact. A pointer's alignment is a
// promise, which a buggy program may break.
static bool isKnownAligned(Value &Pointer, Align Needed, IRBuilderBase &B) {
  Value *Variable = Pointer.stripPointerCasts();
  return StaticObject::of(Variable) &&
         Variable->getPointerAlignment(B.GetInsertBlock()->getDataLayout()) >=
             Needed;
}

// A shared address has the low bits of the generic one, which is slow to make.
static Value *emitLowBits(IRBuilderBase &B, Value *Pointer) {
  const Address A = Address::of(Pointer, B.GetInsertBlock()->getDataLayout());
  if (!isInSharedSpace(*A.Base))
    return B.CreateTrunc(emitAddress(B, Pointer), B.getInt32Ty());
  return B.CreateAdd(B.CreatePtrToInt(A.Base, B.getInt32Ty()),
                     A.emitOffset(B, B.getInt32Ty()));
}

Value *cudasan::emitIsAligned(IRBuilderBase &B, const CheckedRange &R,
                              Value *Pointer, int64_t Constant) {
  Value *IsAligned = B.getTrue();
  if (!R.hasAddress())
    return IsAligned;
  SmallVector<Site> Sites(R.Sites);
  sort(Sites, [](const Site &X, const Site &Y) {
    return std::tie(Y.Alignment, X.Offset) < std::tie(X.Alignment, Y.Offset);
  });
  SmallVector<int64_t, 2> TestedOffsets;
  for (const Site &S : Sites) {
    const uint64_t Mask = S.Alignment.value() - 1;
    if (Mask == 0 || any_of(TestedOffsets, [&](int64_t Tested) {
          return ((S.Offset - Tested) & Mask) == 0;
        }))
      continue;
    TestedOffsets.push_back(S.Offset);
    Value *LowBits = B.getInt32(0);
    if (!isKnownAligned(*Pointer, S.Alignment, B))
      LowBits = B.CreateAnd(emitLowBits(B, Pointer), Mask);
    const uint64_t Wanted = -(uint64_t(Constant) + S.Offset) & Mask;
    IsAligned =
        B.CreateAnd(B.CreateICmpEQ(LowBits, B.getInt32(Wanted)), IsAligned);
  }
  return IsAligned;
}

Value *cudasan::emitIsInBounds(IRBuilderBase &B, const CheckedRange &R,
                               Value *First, Value *Last) {
  if (R.IsInBounds)
    return B.getTrue();
  Value *Begin = R.Object ? B.getInt64(0) : R.Limits.begin();
  Value *End = R.Object ? R.Object->emitSize(B) : R.Limits.end();
  // The constants go on the side of the bounds, which loops do not change.
  Value *Holds =
      B.CreateAnd(B.CreateICmpSGE(First, B.CreateSub(Begin, B.getInt64(R.Low))),
                  B.CreateICmpSLE(Last, B.CreateSub(End, B.getInt64(R.High))));
  if (!R.VariableSize)
    return Holds;
  return B.CreateAnd(
      Holds, B.CreateICmpULE(B.CreateZExt(R.VariableSize, B.getInt64Ty()),
                             B.CreateSub(End, Last)));
}

// Compares the index itself, which the optimizer can then narrow to 32 bits.
static Value *emitIndexIsInBounds(IRBuilderBase &B, const CheckedRange &R,
                                  int64_t Extent) {
  const auto [Index, Scale] = R.Where.Terms.front();
  const int64_t Lowest = divideCeilSigned(-R.Low - R.Where.Constant, Scale);
  const int64_t Highest =
      divideFloorSigned(Extent - R.High - R.Where.Constant, Scale);
  if (Lowest > Highest)
    return B.getFalse();
  return B.CreateICmpULE(B.CreateSub(B.CreateSExtOrTrunc(Index, B.getInt64Ty()),
                                     B.getInt64(Lowest)),
                         B.getInt64(Highest - Lowest));
}

static Value *emitOffsetIsInBounds(IRBuilderBase &B, const CheckedRange &R,
                                   const StaticObject &Object) {
  const Address &A = R.Where;
  if (R.IsInBounds)
    return B.getTrue();
  if (Object.Size && !R.VariableSize && A.Terms.size() == 1 &&
      A.Terms.front().Scale > 0 && isInt<48>(A.Constant))
    return emitIndexIsInBounds(B, R, int64_t(*Object.Size));
  IntegerType *Ty = R.HasNarrowOffset ? B.getInt32Ty() : B.getInt64Ty();
  Value *Extent = B.getInt64(R.High - R.Low);
  if (R.VariableSize)
    Extent = B.CreateBinaryIntrinsic(
        Intrinsic::umin, B.CreateZExt(R.VariableSize, B.getInt64Ty()),
        B.getInt64(Ty->getBitMask()));
  // One compare tests both ends, against the count of legal starts.
  Value *Starts =
      B.CreateBinaryIntrinsic(Intrinsic::usub_sat,
                              B.CreateAdd(B.CreateTrunc(Object.emitSize(B), Ty),
                                          ConstantInt::get(Ty, 1)),
                              B.CreateTrunc(Extent, Ty));
  return B.CreateICmpULT(
      B.CreateAdd(A.emitOffset(B, Ty), ConstantInt::getSigned(Ty, R.Low)),
      Starts);
}

Value *cudasan::emitIsLegal(IRBuilderBase &B, const CheckedRange &R) {
  Value *IsInBounds = nullptr;
  if (R.Object) {
    IsInBounds = emitOffsetIsInBounds(B, R, *R.Object);
  } else {
    Value *First = emitAddress(B, R.Pointer);
    IsInBounds = emitIsInBounds(B, R, First, First);
  }
  // One test of the base's alignment serves every access through that base.
  const bool TestsBase = R.Where.hasTermsAlignedTo(
      strictestAlignment(R), B.GetInsertBlock()->getDataLayout());
  return B.CreateAnd(IsInBounds, TestsBase ? emitIsAligned(B, R, R.Where.Base,
                                                           R.Where.Constant)
                                           : emitIsAligned(B, R, R.Pointer, 0));
}
