// Follows values that match the poison through loads and stores, and reports
// the use of an unwritten one.

#ifndef CUDASAN_DEVICE_VALUES_H
#define CUDASAN_DEVICE_VALUES_H

#include "runtime/device/Reads.h"
#include "runtime/device/Report.h"

namespace cudasan::device {

struct UseRequest : Request {
  const abi::Location *Use;
  abi::UnwrittenRead Source;
  uint32_t Reader;
};

// The host cannot read memory while the program waits in a copy. One thread is
// slow, so it looks at a sample of a large object.
inline void countUnwritten(MappedRecord &R, int64_t Begin, int64_t End,
                           abi::StoreWidth G) {
  constexpr uint32_t MostWords = 4096;
  const uint64_t Step = (uint64_t(End - Begin - 1) / 4 / MostWords) | 1;
  const uint32_t Size = evidenceSize(
      1, G == abi::StoreWidth::Ignored ? abi::StoreWidth::Word : G);
  uint64_t Count = 0;
#pragma nounroll
  for (int64_t At = Begin; At < End; At += At % 4 == 3 ? 4 * Step - 3 : 1)
    Count += holdsPoison(At & -int64_t(Size), Size) && lacksMark(At, 1, G);
  R.UnwrittenBytes =
      Count * Step < uint64_t(End - Begin) ? Count * Step : End - Begin;
  R.IsEstimate = Step > 1;
}

CUDASAN_COLD inline void recordUse(volatile Request &Base) {
  auto &Q = static_cast<volatile UseRequest &>(Base);
  MappedRecord &R = mailbox().Record;
  const abi::Location *RecoveredSite = Q.Where;
  Q.Where = Q.Use;
  record(Q);
  Q.Where = RecoveredSite;
  R.Type = abi::AccessType::Read;
  R.UnwrittenBytes = 0;
  R.IsEstimate = 0;
  R.FirstUnwritten = 0;
  if (Q.Reader == NoThread)
    return;
  R.FirstUnwritten = Q.Source.Offset;
  const uint32_t Thread = Q.Source.ThreadInBlock;
  R.Thread[0] = Thread % R.BlockSize[0];
  R.Thread[1] = Thread / R.BlockSize[0] % R.BlockSize[1];
  R.Thread[2] = Thread / R.BlockSize[0] / R.BlockSize[1];
  R.ReadFrameCount = recordCallChain(Q.Source.Site->Where.get(), 0,
                                     abi::MaxReadFrames, Q.Used);
  R.ReadFrameCount +=
      recordCallChain(Q.Source.Caller, 0, abi::MaxReadFrames, Q.Used);
  if (!R.HasAddress)
    return;
  abi::ShadowEntry Whole = {R.ObjectBegin, R.ObjectEnd};
  if (R.Object == abi::ObjectKind::None)
    Whole = abi::findEntry<FreshReader>(state().Shadow, Q.Address).unwatched();
  if (Whole.isLive())
    countUnwritten(R, Whole.Begin, Whole.End,
                   storeWidthAt(Q.Address, Q.Source.Site->OnChipStoreWidth));
}

// Returns false if the read turns out to be of written memory.
inline bool describeRead(volatile UseRequest &Q) {
  const abi::ValueSite *Site = Q.Source.Site;
  const bool HasAddress = Site->Kind != abi::ValueKind::Register;
  // Setting a bit that the poison has marks the word, after it was read.
  if (HasAddress && Site->Kind != abi::ValueKind::BitAtomic &&
      hasMarks(Q.Source.Address) &&
      !lacksMark(Q.Source.Address, Site->Unit, Site->OnChipStoreWidth))
    return false;
  Q.Address = HasAddress ? Q.Source.Address - Q.Source.Offset : Site->Offset;
  Q.Size = Site->Size;
  Q.Bounds.Begin = Q.Source.Variable.Begin;
  Q.Bounds.End = Q.Source.Variable.End;
  Q.Bounds.Descriptor = Q.Source.Variable.Descriptor;
  return true;
}

template <bool Recovers>
CUDASAN_COLD void useUnwritten(uint32_t Flags, const abi::ValueSite *Use,
                               uint64_t Context) {
  volatile UseRequest Q;
  describe(Q, 0, 0, nullptr, 0, 0, 0, Context);
  Q.Kind = abi::Fault::UninitializedRead;
  Q.Where = Q.Use = Use->Where.get();
  Q.Reader = recallInWarp(Flags, Q.Source);
  // Recovery reports each read once, whatever its uses.
  if (Q.Reader != NoThread) {
    const abi::Location *Own = Q.Source.Site->Where.get();
    Q.Where = hasUserFrame(Own) || !Q.Source.Caller ? Own : Q.Source.Caller;
  }
  if (!Recovers && isSuppressed(Q))
    return;
  // A racing writer marks the pattern just after it stores it. And a thread
  // that has lost its record waits for one that can tell more. One whose read
  // is of shared memory may have lost that of an earlier read.
  const bool MayTellLess =
      Q.Reader == NoThread ||
      (isOnChipOrLocal(Q.Source.Address) && !isLocal(Q.Source.Address));
  bool IsNew = true;
  if (Recovers)
    findRecoveredSite(Q.Where, IsNew);
  if (IsNew)
    sleepNanoseconds(MayTellLess ? 1'000'000 : 50'000);
  if (Q.Reader == NoThread ? scratch().RecoveredSiteCount : !describeRead(Q))
    return;
  while (Recovers ? reportAndRecover<recordUse>(Q) == Outcome::AskAgain
                  : !report<recordUse>(Q)) {
  }
}

inline bool isUnwrittenLoad(int64_t Address, const abi::ValueSite *Site) {
  if (Site->Kind == abi::ValueKind::Register)
    return true;
  if (!isAtomic(Site->Kind) && !holdsPoison(Address, Site->Unit))
    return false;
  // A mark may excuse the read now, and not in a launch with other data.
  if (isOnChipOrLocal(Address) &&
      !contentsScratch().HasReadPoisonOnChip[Site->FunctionSlot])
    contentsScratch().HasReadPoisonOnChip[Site->FunctionSlot] = 1;
  // The neighbours of an atomic may have changed too, so they prove nothing.
  if (isAtomic(Site->Kind)) {
    const abi::StoreWidth G = storeWidthAt(Address, Site->OnChipStoreWidth);
    return evidenceSize(Site->Unit, G) == Site->Unit &&
           lacksMark(Address, Site->Unit, G);
  }
  if (!isUnwrittenAt(Address, Site->Unit,
                     Site->Kind == abi::ValueKind::ScalarLoad ? Shape::Scalar
                                                              : Shape::Unknown,
                     Site->OnChipStoreWidth))
    // A word that was moved has left its witnesses behind.
    return Site->Unit == 4 &&
           (Site->Kind == abi::ValueKind::ScalarLoad ||
            isOnChipOrLocal(Address)) &&
           lacksMark(Address, 4, Site->OnChipStoreWidth) &&
           wasGivenUnwritten(Address);
  if (storeWidthAt(Address, Site->OnChipStoreWidth) != abi::StoreWidth::Unseen)
    return true;
  // Every other bit that an unseen writer sets leaves its word as it was.
  return Site->Kind != abi::ValueKind::BitField &&
         (Site->Size != 1 || matchesInPair(Address));
}

CUDASAN_INLINE inline uint32_t followLoad(int64_t Address,
                                          const abi::ValueSite *Site,
                                          int64_t Variable, uint64_t Context) {
  uint32_t Flags = 0;
  uint32_t Flag = Site->FirstFlag;
#pragma nounroll
  for (uint32_t Done = 0; Done < Site->Size; Done += Site->Unit, ++Flag)
    if (isUnwrittenLoad(Address + Done, Site)) {
      noteRead(Flag, Address, Done, Site, Variable, Context);
      Flags |= 1U << Flag;
    }
  return Flags;
}

// Marks the units that match, but for those with a bit in Skipped.
CUDASAN_INLINE inline void
followStore(int64_t Address, const abi::ValueSite *Site, uint32_t Skipped) {
#pragma nounroll
  for (uint32_t Done = 0; Done < Site->Size; Done += Site->Unit, Skipped >>= 1)
    if (!(Skipped & 1) &&
        (isAtomic(Site->Kind) || holdsPoison(Address + Done, Site->Unit)) &&
        mark(Address + Done, Site->Unit) &&
        // A copy may be moving padding that was not known to be unwritten.
        (Site->Kind == abi::ValueKind::UserStore ||
         Site->Kind == abi::ValueKind::Atomic) &&
        // The marks of single bytes pile up by chance.
        holdsPoison((Address + Done) & -int64_t(4), 4))
      contentsScratch().HasPoisonData = 1;
}

// Whether a later load will find that the unit is unwritten, and that it was
// computed with.
inline bool canHoldComputed(int64_t Address, const abi::ValueSite *Site) {
  return isLocal(Address) ||
         (isOnChipOrLocal(Address) &&
          evidenceSize(Site->Unit, Site->OnChipStoreWidth) == Site->Unit &&
          lacksMark(Address, Site->Unit, Site->OnChipStoreWidth));
}

// Finds the record that goes with a stored value. One that was only moved is
// reported at its last read, but a local takes no read's place: the optimizer
// may have put it in registers.
inline void recallStored(int64_t Address, const abi::ValueSite *Site,
                         uint32_t Flags, Read &R) {
  if (recallInWarp(Flags, R) == NoThread) {
    R.Site = nullptr;
    R.IsComputed = 0;
  }
  if (Flags >> abi::ComputedFlag && Site->Kind != abi::ValueKind::Copy)
    R.IsComputed = 1;
  // A copy of one local to another is no read of it yet.
  if (R.Site && !R.IsComputed &&
      (!isLocal(Address) || R.Site->Kind == abi::ValueKind::Register ||
       isLocal(R.Address)))
    R.Site = nullptr;
}

// This stays in memory. The registers that a callee keeps across its own calls
// are lost to the kernel, which may then spill a tile in its main loop.
struct FlaggedStore {
  int64_t Address;
  const abi::ValueSite *Site;
  uint32_t Units, Flags;
  uint64_t Context;
};

// Leaves the units unwritten, or returns true if the store is a use.
CUDASAN_COLD inline bool storeUnwritten(const volatile FlaggedStore &S) {
  if (!(S.Units & ~abi::RestoresPoison))
    return false;
  Read R;
  recallStored(S.Address, S.Site, S.Flags, R);
  volatile int64_t At = S.Address;
#pragma nounroll
  for (volatile uint32_t Units = S.Units & ~abi::RestoresPoison; Units;
       Units = Units >> 1, At = At + S.Site->Unit) {
    if (!(Units & 1))
      continue;
    const bool IsCopy = S.Site->Kind == abi::ValueKind::Copy;
    if (R.IsComputed && !IsCopy && !canHoldComputed(At, S.Site))
      return true;
    if ((S.Units & abi::RestoresPoison) &&
        !(S.Flags >> abi::ComputedFlag && IsCopy) && hasMarks(At))
      fillWithPoison(At, S.Site->Unit);
    if (!holdsPoison(At, S.Site->Unit))
      continue;
    remember(At, R);
    keepUnwritten(At, S.Site->Unit, S.Address, S.Address + S.Site->Size,
                  S.Site->OnChipStoreWidth);
  }
  return false;
}

template <bool Recovers>
CUDASAN_INLINE inline void
followFlaggedStore(int64_t Address, const abi::ValueSite *Site, uint32_t Units,
                   uint32_t Flags, uint64_t Context) {
  if (!isFollowed(Address))
    return;
  const volatile FlaggedStore S = {Address + Site->Offset, Site, Units, Flags,
                                   Context};
  followStore(S.Address, S.Site, S.Units);
  if (storeUnwritten(S))
    useUnwritten<Recovers>(S.Flags, S.Site, S.Context);
}

// Returns the flags of the first unwritten byte.
inline uint32_t followRange(int64_t Begin, uint64_t Size,
                            const abi::ValueSite *Site, int64_t Variable,
                            uint64_t Context) {
  int64_t First = 0;
  forEachMarked(Begin, Size, [&](int64_t At, uint32_t Bytes) {
    if (!First && holdsPoison(At, Bytes) &&
        isUnwrittenAt(At, Bytes, Shape::Scalar, Site->OnChipStoreWidth))
      First = At;
#pragma nounroll
    for (; Bytes && !First; --Bytes, ++At)
      if (holdsPoison(At, 1) &&
          isUnwrittenAt(At, 1, Shape::Scalar, Site->OnChipStoreWidth))
        First = At;
  });
  if (First)
    noteRead(0, First, 0, Site, Variable, Context);
  return First != 0;
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_VALUES_H
