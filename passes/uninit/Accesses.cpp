#include "passes/uninit/Accesses.h"

#include "passes/access/AccessNotes.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/uninit/Locals.h"
#include "passes/uninit/Poison.h"
#include "runtime/abi/Device.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;
using abi::ValueKind;

static Value *baseOf(const Access &A) {
  return Address::of(A.Pointer, A.Inst->getDataLayout()).Base;
}

static SmallVector<Value *, 4> emitMatches(IRBuilderBase &B, const Access &A,
                                           const Piece &P,
                                           bool IsExact = false) {
  SmallVector<Value *, 4> Units = P.emitUnits(B);
  for (const auto &[Index, Unit] : enumerate(Units))
    Unit = (IsExact ? emitIsPoison : emitMayBePoison)(
        B, Unit, A.Pointer, A.Alignment, P.Offset + Index * P.Unit);
  return Units;
}

ValueSite AccessFollower::siteOf(const Access &A, const PointsTo &Where,
                                 ValueKind Kind) const {
  ValueSite Site = {bestLocation(*A.Inst), Kind};
  Site.Variable = StaticObject::of(baseOf(A));
  Site.OnChipStoreWidth = Facts.Origins.of(*A.Inst) == CodeOrigin::Library
                              ? abi::StoreWidth::Ignored
                              : Facts.Memory.onChip(Where);
  return Site;
}

Probe AccessFollower::probeOf(const AccessedValue &T, const Piece &P,
                              const PointsTo &Where, ValueKind Kind,
                              Value *Matches) const {
  Probe Result = {T.What.Pointer, siteOf(T.What, Where, Kind), Matches,
                  T.What.IsActive};
  Result.Site.Offset = int32_t(P.Offset);
  Result.Site.Size = P.Size;
  Result.Site.Unit = P.Unit;
  if (T.What.IsActive)
    Result.Matches =
        IRBuilder<>(T.After).CreateLogicalAnd(T.What.IsActive, Matches);
  // The runtime may look at the memory only on a match: an atomic has
  // overwritten its old value, and a load that recovery skipped has a bad
  // address.
  if (isAtomic(Kind) ||
      (Facts.Cfg.RecoversBounds && T.Does == AccessedValue::Load))
    Result.IsActive = Result.Matches;
  return Result;
}

// An unwritten address is a use, but not in a math function, which may index a
// table with a value that is then discarded.
void AccessFollower::useAddress(const Access &A) const {
  if (Facts.Origins.of(*A.Inst) == CodeOrigin::Operator &&
      StaticObject::of(baseOf(A)) && isa<LoadInst, StoreInst>(A.Inst))
    return;
  if (A.IsActive)
    return;
  const DILocation *Where = bestLocation(*A.Inst);
  Checks.useBefore(*A.Inst,
                   {{Where, TaintOf(A.Pointer)}, {Where, TaintOf(A.Size)}});
}

static Taint taintOfUnits(const AccessedValue &T, const Piece &P,
                          const Term &First) {
  const unsigned Width =
      taintWidth(P.Whole->getType(), T.What.Inst->getDataLayout());
  Taint Result;
  for (unsigned Index = 0; Index < P.unitCount(); ++Index) {
    const unsigned Low = P.FirstBit + Index * P.Unit * 8;
    if (Low >= Width)
      break;
    Result.add(
        {First.Source, First.Mask << Index,
         APInt::getBitsSet(Width, Low, std::min(Low + P.Unit * 8, Width))});
  }
  return Result;
}

Taint AccessFollower::followLoad(const AccessedValue &T,
                                 const PointsTo &Where) const {
  const bool IsOnChip = (!Where.IsUnknown && Where.Parameters.empty()) ||
                        T.What.Pointer->getType()->getPointerAddressSpace() >
                            NVPTXAS::ADDRESS_SPACE_GLOBAL;
  if (IsOnChip && siteOf(T.What, Where, ValueKind::Load).OnChipStoreWidth ==
                      abi::StoreWidth::Ignored)
    return {};
  // A bool is promised to be 0 or 1, which would fold its test away.
  T.What.Inst->dropPoisonGeneratingMetadata();
  IRBuilder<> B(T.After);
  Taint Result;
  for (const Piece &P : T.Pieces) {
    Value *Matches = B.CreateOr(emitMatches(B, T.What, P));
    Result.add(taintOfUnits(
        T, P,
        Checks.addLoad(probeOf(T, P, Where,
                               CodeOrigins::kindOfLoad(*T.What.Inst), Matches),
                       Where)));
  }
  return Result;
}

static bool isPrintfArgument(const Access &A) {
  const auto *Buffer = dyn_cast<AllocaInst>(baseOf(A));
  const auto *Ty =
      Buffer ? dyn_cast<StructType>(Buffer->getAllocatedType()) : nullptr;
  return Ty && Ty->hasName() && Ty->getName().starts_with("printf_args");
}

// The taint of each unit of a stored piece. A store passes on only the units
// that are unwritten as a whole. Any other unit has a written field, unless it
// is a scalar that was widened or masked.
static SmallVector<Taint> taintsOfStored(const Taint &Whole, const Piece &P,
                                         ValueKind Kind) {
  SmallVector<Taint> Units;
  for (unsigned Index = 0; Index < P.unitCount(); ++Index)
    Units.push_back(Whole.within(P.FirstBit + Index * P.Unit * 8, P.Unit * 8)
                        .map([&](Term &T) {
                          if (T.Bits.isAllOnes() && !isa<SExtInst>(P.Whole))
                            return;
                          if (T.IsPart || Kind != ValueKind::UserStore)
                            T.Mask = 0;
                          T.Is = Change::Computed;
                        }));
  return Units;
}

static bool isAlwaysUnwritten(const Taint &T) {
  return any_of(T, [](const Term &Each) {
    return Each.Is == Change::Copied &&
           isa_and_present<Constant>(Each.Source->Known);
  });
}

// Whether the term comes from a scalar variable that was never set. Such a
// variable has no padding and no unused part, so there is no innocent reason to
// copy it.
static bool isOfUnsetScalar(const Term &T) {
  Instruction *Read = T.Source->Register;
  return Read && RegisterRead::of(*Read)->Variable.Size ==
                     Read->getDataLayout().getTypeStoreSize(Read->getType());
}

// Removes from Stored, and returns, the terms for which a store to global
// memory is surely a use.
static Taint takeUsed(Taint &Stored, ValueKind Kind) {
  Taint Used, Moved;
  for (const Term &T : Stored)
    (T.Is == Change::Computed ||
             (Kind == ValueKind::UserStore && isOfUnsetScalar(T))
         ? Used
         : Moved)
        .add(T);
  Stored = std::move(Moved);
  return Used;
}

// See abi::RestoresPoison. A byte or a half may move to another place in its
// word.
static bool restoresPoison(ArrayRef<Taint> Units, const Piece &P,
                           const PointsTo &Where, ValueKind Kind) {
  return any_of(Units, [&](const Taint &T) {
    if (Kind == ValueKind::Copy)
      return !T.empty() && P.Unit < 4 && Where.mayBeLocal();
    return P.Unit < 4 ? !T.empty()
                      : Where.mayBeOnChip() &&
                            (T.has(Change::Unknown) || T.has(Change::Computed));
  });
}

// If the stored piece is a load's result, and the store cannot change what that
// load read, the load's address; else null.
static const Value *sourceOfMove(const AccessedValue &T, const Piece &P) {
  const auto *Load = dyn_cast<LoadInst>(P.Whole);
  return Load && T.Pieces.size() == 1 &&
                 std::min(Load->getAlign(), T.What.Alignment) >= P.Size
             ? Load->getPointerOperand()
             : nullptr;
}

void AccessFollower::followStoredPiece(const AccessedValue &T, const Piece &P,
                                       const PointsTo &Where, ValueKind Kind,
                                       const Taint &Stored) const {
  const bool IsFollowed = Facts.isFollowed(*T.What.Inst, Where);
  if (!IsFollowed && (Stored.empty() || Kind == ValueKind::Copy))
    return;
  // The runtime will look again at the memory of the pending loads. So they are
  // tested before a store that may put poison there, or may overwrite the
  // poison that they read.
  if (Checks.hasLoadFrom(baseOf(T.What)) ||
      (!Stored.empty() && Checks.hasLoadIn(Where, sourceOfMove(T, P))) ||
      (&P == T.Pieces.begin() && Checks.mayOverwriteFlagged(T.What, Where)))
    Checks.flush(*T.What.Inst);
  const SmallVector<Taint> Units = taintsOfStored(Stored, P, Kind);
  IRBuilder<> B(T.After);
  SmallVector<Value *, 4> Matches = emitMatches(B, T.What, P);
  for (auto [Match, Unit] : zip(Matches, Units))
    // A unit that is always unwritten is the padding of a struct that was built
    // in registers.
    if (!IsFollowed || isAlwaysUnwritten(Unit) ||
        isComputedFloat(*P.Whole, Facts.Cfg))
      Match = B.getFalse();
  if (any_of(Units, isAlwaysUnwritten) && !isToSharedSpace(T.What))
    Facts.Memory.notePoisonStore(*T.What.Inst->getFunction(), Where);
  const bool Restores = restoresPoison(Units, P, Where, Kind);
  if (Kind == ValueKind::UserStore && Stored.has(Change::Copied))
    Kind = ValueKind::UserCopy;
  const Probe Made = probeOf(T, P, Where, Kind, B.CreateOr(Matches));
  if (Made.Matches != B.getFalse() || !Stored.empty())
    Checks.addStore(Made, Where, Units, Restores);
  if (Restores && Kind != ValueKind::Copy && Where.mayBeLocal())
    Checks.noteLocalChange();
}

void AccessFollower::followStore(const AccessedValue &T,
                                 const PointsTo &Where) const {
  Instruction &Store = *T.What.Inst;
  const ValueKind Kind = Facts.Origins.kindOfStore(Store);
  for (const Piece &P : T.Pieces) {
    Taint Stored = TaintOf(P.Whole);
    if (isPrintfArgument(T.What)) {
      Checks.addUse(Store, Stored);
      continue;
    }
    if (Kind != ValueKind::Copy && !Where.mayBeOnChip() && !T.What.IsActive)
      Checks.addUse(Store, takeUsed(Stored, Kind));
    followStoredPiece(T, P, Where, Kind, Stored);
  }
}

// Whether the atomic may have left the poison behind.
static Value *emitMayLeavePoison(IRBuilderBase &B, const AccessedValue &T,
                                 Piece P) {
  Value *Operand = T.AtomicOperand;
  if (!Operand && T.Does == AccessedValue::SetBits)
    return B.CreateOr(emitMatches(B, T.What, P));
  if (!Operand || (T.Does == AccessedValue::Accumulate &&
                   Operand->getType()->isFPOrFPVectorTy()))
    return B.getFalse();
  SmallVector<Value *, 3> Outcomes{Operand};
  const bool IsInteger = P.Whole->getType() == Operand->getType() &&
                         Operand->getType()->isIntegerTy();
  if (auto *Update = dyn_cast<AtomicRMWInst>(T.What.Inst))
    Outcomes = {
        buildAtomicRMWValue(Update->getOperation(), B, Update, Operand)};
  else if (IsInteger && T.Does == AccessedValue::SetBits)
    Outcomes = {buildAtomicRMWValue(T.Operation, B, P.Whole, Operand)};
  else if (IsInteger)
    Outcomes.append(
        {B.CreateAdd(P.Whole, Operand), B.CreateXor(P.Whole, Operand)});
  P.Path.clear();
  Value *Matches = B.getFalse();
  for (Value *Outcome : Outcomes) {
    P.Whole = Outcome;
    for (Value *Match : emitMatches(B, T.What, P))
      Matches = B.CreateOr(Match, Matches);
  }
  return Matches;
}

// The operand with which the atomic leaves one result, whatever it found.
static std::optional<APInt> decidingOperand(const AccessedValue &T) {
  if (!T.AtomicOperand || !T.AtomicOperand->getType()->isIntegerTy())
    return std::nullopt;
  const unsigned Width = T.AtomicOperand->getType()->getIntegerBitWidth();
  switch (T.Operation) {
  case AtomicRMWInst::UMin:
  case AtomicRMWInst::UIncWrap:
  case AtomicRMWInst::UDecWrap:
    return APInt::getZero(Width);
  case AtomicRMWInst::UMax:
    return APInt::getMaxValue(Width);
  case AtomicRMWInst::Min:
    return APInt::getSignedMinValue(Width);
  case AtomicRMWInst::Max:
    return APInt::getSignedMaxValue(Width);
  default:
    return std::nullopt;
  }
}

Taint AccessFollower::followAtomic(const AccessedValue &T,
                                   const PointsTo &Where) const {
  Instruction &Atomic = *T.What.Inst;
  if (Checks.hasLoadFrom(baseOf(T.What)) ||
      Checks.mayOverwriteFlagged(T.What, Where) || Checks.isCrowded())
    Checks.flush(Atomic);
  // The expected value of a compare-and-swap is no use: a loop that sets part
  // of a word expects what it has read, written or not.
  auto *Swap = dyn_cast<AtomicCmpXchgInst>(&Atomic);
  if (Swap)
    Checks.addUse(Atomic, TaintOf(Swap->getNewValOperand()));
  else if (!T.What.IsActive)
    for (Value *Operand : Atomic.operand_values())
      Checks.addUse(Atomic, TaintOf(Operand));
  if (!Facts.isFollowed(Atomic, Where))
    return {};
  const ValueKind Kind = T.Does == AccessedValue::SetBits ? ValueKind::BitAtomic
                                                          : ValueKind::Atomic;
  IRBuilder<> B(T.After);
  Taint Result;
  for (const Piece &P : T.Pieces) {
    Value *Matches = B.CreateAnd(emitMatches(B, T.What, P, /*IsExact=*/true));
    if (Swap)
      Matches =
          B.CreateAnd(Matches, B.CreateNot(B.CreateExtractValue(Swap, 1)));
    if (const std::optional<APInt> Deciding = decidingOperand(T))
      Matches = B.CreateAnd(
          Matches, B.CreateICmpNE(T.AtomicOperand, B.getInt(*Deciding)));
    const Taint Old = taintOfUnits(
        T, P, Checks.addLoad(probeOf(T, P, Where, Kind, Matches), {}));
    if (T.Does == AccessedValue::Accumulate)
      Checks.addUse(Atomic, Old);
    else
      Result.add(Old);
    if (Value *Leaves = emitMayLeavePoison(B, T, P); Leaves != B.getFalse())
      Checks.addStore(probeOf(T, P, Where, Kind, Leaves), Where);
  }
  return Result;
}

// A copy, a fill, or a store with too many units to test.
void AccessFollower::followBulkWrite(const Access &A) const {
  Instruction &Write = *A.Inst;
  auto *Fill = dyn_cast<MemSetInst>(&Write);
  if (Fill && Facts.Origins.of(Write) == CodeOrigin::User)
    Checks.addUse(Write, TaintOf(Fill->getValue()));
  Checks.flush(Write);
  auto *Byte = Fill ? dyn_cast<Constant>(Fill->getValue()) : nullptr;
  const PointsTo To = PointsTo::of(A.Pointer, Facts.Cfg);
  if (!Facts.isFollowed(Write, To) || A.IsMapped ||
      (Byte && isFreeOfPoison(*Byte, Write.getDataLayout())))
    return;
  IRBuilder<> B(Write.getNextNode());
  B.SetCurrentDebugLocation(bestLocation(Write));
  Value *From = B.getInt64(0);
  abi::StoreWidth SourceWidth = abi::StoreWidth::Ignored;
  if (isa<MemTransferInst>(Write)) {
    const Access Read = accessesOf(Write).front();
    const PointsTo Source = PointsTo::of(Read.Pointer, Facts.Cfg);
    SourceWidth = siteOf(Read, Source, ValueKind::Load).OnChipStoreWidth;
    if (Facts.Memory.isFollowed(Source) && !Read.IsMapped)
      From = emitAddress(B, Read.Pointer);
  }
  Checks.call(B, abi::FollowCopyName,
              {emitAddress(B, A.Pointer), From,
               B.CreateZExt(A.Size, B.getInt64Ty()),
               B.getInt32(uint32_t(Facts.Memory.onChip(To))),
               B.getInt32(uint32_t(SourceWidth))});
}

// The request's own call is not erased here, since its range still needs a
// bounds check.
void AccessFollower::followRequest(const Access &A) const {
  Checks.flush(*A.Inst);
  IRBuilder<> B(A.Inst->getNextNode());
  B.SetCurrentDebugLocation(A.Inst->getDebugLoc());
  Value *Begin = emitAddress(B, A.Pointer);
  const std::optional<abi::RangeRequest> Request = rangeRequestOf(*A.Inst);
  if (Request != abi::RangeRequest::AssertWritten) {
    Checks.call(B,
                Request == abi::RangeRequest::MarkWritten
                    ? abi::MarkWrittenName
                    : abi::MarkUnwrittenName,
                {Begin, A.Size});
    return;
  }
  Constant *Site = Descriptors.valueSites(
      siteOf(A, PointsTo::of(A.Pointer, Facts.Cfg), ValueKind::Load),
      *A.Inst->getFunction());
  Value *Found =
      Checks.call(B, abi::FollowRangeName,
                  {Begin, A.Size, Site, emitVariableStart(B, A.Pointer)},
                  Checkpoints::Context::ForSearch);
  Checks.callUse(B, Found, Site);
}

Taint AccessFollower::follow(Instruction &I) const {
  const SmallVector<Access, 2> Accesses = accessesOf(I);
  for (const Access &A : Accesses)
    useAddress(A);
  std::optional<AccessedValue> T = AccessedValue::of(I);
  if (T && isPinnedLoad(I)) {
    T->What.IsActive = Guarded.lookup(cast<LoadInst>(&I));
    if (Checks.isCrowded())
      Checks.flush(I);
  }
  if (!T) {
    if (rangeRequestOf(I))
      followRequest(Accesses.front());
    else if (isa<MemIntrinsic, StoreInst>(I) && isCheckable(Accesses.back()))
      followBulkWrite(Accesses.back());
    else
      Checks.flush(I);
    return {};
  }
  // An atomic or volatile write may publish the earlier stores to another
  // thread, so they need their marks first.
  if (T->Does != AccessedValue::Load && Checks.hasStores() &&
      (!isa<StoreInst>(I) || I.isVolatile() || I.isAtomic()))
    Checks.flush(I);
  const PointsTo Where = PointsTo::of(T->What.Pointer, Facts.Cfg);
  if (Checks.mayChangeLocal() && Checks.mayOverwriteFlagged(T->What, Where))
    Checks.flush(I);
  if (T->Does == AccessedValue::Load)
    return Facts.isFollowed(I, Where) ? followLoad(*T, Where) : Taint();
  if (T->Does != AccessedValue::Store)
    return followAtomic(*T, Where);
  followStore(*T, Where);
  return {};
}
