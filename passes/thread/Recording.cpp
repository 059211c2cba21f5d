// The hooks that put an instruction's accesses into the history.

#include "passes/access/Roots.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/thread/Clusters.h"
#include "passes/thread/Hooks.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;
using abi::AccessKind;

// The largest value that is handed to the runtime before it is stored.
constexpr uint64_t StoredBytes = 128;
constexpr uint64_t WordBytes = 4;

static bool isInReach(const Access &A) {
  return isCheckable(A) && (!A.IsMapped || mappedPointerOf(A)) && !isPrivate(A);
}

AccessKind InstructionHooks::kindOf(const Access &A) const {
  if (Op.Copies && A.Type == abi::AccessType::Write)
    return AccessKind::Async;
  if (Op.IsAtomic)
    return Op.IsWide ? AccessKind::Atomic : AccessKind::BlockAtomic;
  if (Op.IsVolatile)
    return AccessKind::Volatile;
  if (Op.BypassesCache)
    return AccessKind::Hinted;
  return R.IsGuard ? AccessKind::Guard : AccessKind::Plain;
}

// The values that make up a store, if they are operands in the IR.
SmallVector<Value *> InstructionHooks::storedValues(const Access &A) const {
  SmallVector<Value *> Values;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    Values = {Store->getValueOperand()};
  // One element stands for a line, and tells a repeated tile from another.
  else if (Op.Tile)
    Values.assign(
        Op.Tile->Length * Op.Tile->Bits /
            I.getDataLayout().getTypeSizeInBits(I.getOperand(1)->getType()),
        I.getOperand(1));
  else if (Op.BypassesCache && !Op.IsAtomic && Accesses.size() == 1)
    append_range(Values, drop_begin(cast<CallInst>(I).args()));
  uint64_t Size = 0;
  for (const Value *Part : Values)
    Size += I.getDataLayout().getTypeStoreSize(Part->getType());
  // PTX stores a byte from a wider register.
  if (Size > StoredBytes || (Values.size() > 1 && Size != A.constantSize()) ||
      Size < A.constantSize())
    Values.clear();
  return Values;
}

// Returns a pointer to the values' bytes.
Value *InstructionHooks::spill(ArrayRef<Value *> Values) {
  if (!Hooks.Stored) {
    IRBuilder<> AtEntry(&I.getFunction()->getEntryBlock().front());
    Hooks.Stored =
        AtEntry.CreateAlloca(ArrayType::get(B.getInt8Ty(), StoredBytes));
    Hooks.Stored->setAlignment(Align(16));
  }
  uint64_t Offset = 0;
  for (Value *Part : Values) {
    B.CreateAlignedStore(Part,
                         Offset
                             ? B.CreatePtrAdd(Hooks.Stored, B.getInt64(Offset))
                             : Hooks.Stored,
                         commonAlignment(Align(16), Offset));
    Offset += I.getDataLayout().getTypeStoreSize(Part->getType());
  }
  return Hooks.Stored;
}

// Whether A can take the quick hook for a few words of shared memory. Reads of
// a tile are most of what an optimized kernel's hooks see.
static bool isFewSharedWords(const Access &A) {
  const uint64_t Size = A.constantSize().value_or(0);
  if (A.Inst->getFunction()->hasOptNone() || !Size || Size % WordBytes != 0 ||
      Size > WidestOnChip.value() || A.Alignment < WordBytes)
    return false;
  return hasOnlySharedRoots(A.Pointer);
}

Value *InstructionHooks::siteOf(const Access &A) {
  const Site Described = {bestLocation(I), 0,
                          uint32_t(A.constantSize().value_or(0)), A.Alignment,
                          A.Type};
  return Hooks.Descriptors.sites(Described, *I.getFunction());
}

void InstructionHooks::enterRecording(Instruction &Where, Value *IsNeeded) {
  if (!IsRecorded) {
    at(Where, IsNeeded);
    return;
  }
  at(*SplitBlockAndInsertIfThen(
         IsRecorded, Where.getIterator(), false,
         MDBuilder(I.getContext())
             .createBranchWeights(1, threshold::SkippedIterationOdds)),
     IsNeeded);
}

// All lanes enter, if any has an access to record. Returns the lane's size.
Value *InstructionHooks::enterWithWarp(Instruction &Where, Value *IsNeeded,
                                       Value *Size) {
  at(Where, nullptr);
  if (!IsNeeded)
    IsNeeded = B.getTrue();
  if (IsRecorded)
    IsNeeded = B.CreateAnd(IsNeeded, IsRecorded);
  at(Where, B.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync,
                              {B.getInt32(~0U), IsNeeded}));
  return B.CreateSelect(IsNeeded, word(Size), B.getInt32(0));
}

// A store of a tile is not ordered before the other lanes' next accesses.
unsigned InstructionHooks::meetingsAround(const Access &A) const {
  if (Op.Tile && A.Type == abi::AccessType::Write)
    return abi::MeetsBefore;
  return Op.Tile || Op.IsCollective ? abi::MeetsBefore | abi::MeetsAfter : 0;
}

void InstructionHooks::record(const Access &A) {
  const AccessKind Kind = kindOf(A);
  const bool IsRead = A.Type == abi::AccessType::Read || Op.IsAtomic;
  const SmallVector<Value *> Values =
      IsRead ? SmallVector<Value *>() : storedValues(A);
  Value *IsNeeded = A.IsActive;
  if (A.Type == abi::AccessType::Read && Hooks.Inputs && !R.Observes)
    if (Value *MayRace = Hooks.Inputs->emitMayBeWritten(before(), A.Pointer))
      IsNeeded = IsNeeded ? B.CreateAnd(IsNeeded, MayRace) : MayRace;
  // Other bytes can only be read back afterwards.
  auto *Copy = dyn_cast<MemTransferInst>(&I);
  Instruction &Where =
      IsRead || Copy || Op.Copies || !Values.empty() ? I : Next;
  const unsigned Meetings = meetingsAround(A);
  Value *Size = A.Size;
  if (Meetings)
    Size = enterWithWarp(Where, IsNeeded, Size);
  else
    enterRecording(Where, IsNeeded);

  Value *Descriptor = siteOf(A);
  if (IsRead && Kind == AccessKind::Plain && !Meetings && !Hooks.NamesOwners &&
      isFewSharedWords(A)) {
    Value *IsNoted = B.getTrue();
    for (uint64_t Offset = 0; Offset < A.constantSize(); Offset += WordBytes)
      IsNoted = B.CreateAnd(
          B.CreateIsNotNull(Hooks.call(
              B, abi::TryNoteReadName,
              {B.CreateAdd(emitAddress(B, A.Pointer), B.getInt64(Offset)),
               Descriptor},
              B.getInt32Ty())),
          IsNoted);
    at(*B.GetInsertPoint(), B.CreateNot(IsNoted));
  }
  const unsigned Use =
      (R.Observes ? abi::Observes : 0) | (R.Polls ? abi::Polls : 0);
  Value *Flags = B.getInt32(uint8_t(Kind) | Meetings | (IsRead ? Use : 0));
  if (Hooks.NamesOwners && Kind != AccessKind::Async)
    Flags = B.CreateOr(emitOwner(B, A), Flags);
  SmallVector<Value *> Arguments = {emitAddress(B, A.Pointer), word(Size),
                                    Flags, Descriptor, context()};
  if (!IsRead) {
    Value *Bytes = Copy         ? Copy->getRawSource()
                   : A.IsMapped ? mappedPointerOf(A)
                                : A.Pointer;
    Arguments.push_back(B.CreateAddrSpaceCast(
        Values.empty() ? Bytes : spill(Values), B.getPtrTy()));
  }
  Hooks.call(B, IsRead ? abi::NoteReadName : abi::NoteWriteName, Arguments);
}

// Which lane has which element is not specified, so a lane stands for each
// line.
void InstructionHooks::recordTile(const Access &A, ptx::MatrixTile Tile) {
  before();
  Value *Lane =
      B.CreateZExt(B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}),
                   B.getInt64Ty());
  Access Line = A;
  Line.Size = B.getInt64(Tile.Length * Tile.Bits / 8);
  Value *Stride =
      B.CreateUDiv(B.CreateSub(A.Size, Line.Size), B.getInt64(Tile.Lines - 1));
  Line.Pointer = B.CreatePtrAdd(A.Pointer, B.CreateMul(Lane, Stride));
  Line.IsActive = B.CreateICmpULT(Lane, B.getInt64(Tile.Lines));
  if (A.IsActive)
    Line.IsActive = B.CreateAnd(Line.IsActive, A.IsActive);
  record(Line);
}

// A copy into shared memory writes its tile and then its mbarrier. Only the
// shared side of any work is recorded.
void InstructionHooks::recordOffloaded(abi::WorkQueue Queue) {
  const SmallVector<Access, 2> All = boundedAccessesOf(I);
  const auto Writes = to_vector(make_filter_range(
      All, [](const Access &A) { return A.Type == abi::AccessType::Write; }));
  const auto Note = [&](StringRef Name, const Access &A, auto EmitEnd) {
    Value *IsNeeded = A.IsActive;
    if (Op.Receivers) {
      Value *Receives = emitIsOwnBlockAmong(before(), Op.Receivers);
      IsNeeded = IsNeeded ? B.CreateAnd(IsNeeded, Receives) : Receives;
    }
    enterRecording(I, IsNeeded);
    Hooks.call(B, Name,
               {emitAddress(B, A.Pointer), word(A.Size), EmitEnd(), siteOf(A),
                context()});
  };
  if (Writes.size() == 2 && all_of(Writes, isInReach))
    Note(abi::NoteBulkWriteName, Writes[0],
         [&] { return emitAddress(B, Writes[1].Pointer); });
  for (const Access &A : All)
    if (Writes.size() < 2 && A.Type == abi::AccessType::Read && isInReach(A))
      Note(abi::NoteQueuedReadName, A,
           [&] { return B.getInt64(uint8_t(Queue)); });
}

void InstructionHooks::recordAccesses() {
  if (!R.IsRecorded)
    return;
  if (Op.Offloads)
    return recordOffloaded(*Op.Offloads);
  for (const Access &A : make_filter_range(Accesses, isInReach))
    if (Op.Tile)
      recordTile(A, *Op.Tile);
    // A flag whose value must be read back is left out: another thread may have
    // overwritten the value by then.
    else if (!(R.Releases && isa<CallInst>(I) && !Op.IsAtomic &&
               storedValues(A).empty()))
      record(A);
}
