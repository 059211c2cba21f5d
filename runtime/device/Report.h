// Describes a fault, and sends it to the host.

#ifndef CUDASAN_DEVICE_REPORT_H
#define CUDASAN_DEVICE_REPORT_H

#include "runtime/device/Heap.h"
#include "runtime/device/Mailbox.h"
#include "runtime/device/Recovery.h"
#include "runtime/device/Stop.h"
#include "runtime/device/Suppressed.h"
#include "runtime/device/Verdict.h"

namespace cudasan::device {

// A check's arguments, held in memory.
struct Request : Suspect {
  // Null for a call to free.
  const abi::AccessSite *Site;
  const abi::Location *Where;
  abi::ListedObject Bounds;
  uint64_t Context;
  abi::Fault Kind;
  // For a crossing: the allocation that it has reached.
  int64_t TargetBegin, TargetEnd;
  Cursor Used;
};

enum class Outcome : bool { Skipped, AskAgain };

// The host cannot look up heap blocks, so the record describes the block.
CUDASAN_COLD inline void recordHeapBlock(volatile Request &Q) {
  MappedRecord &R = mailbox().Record;
  R.AllocationFrameCount = 0;
  R.FreeFrameCount = 0;
  R.ReadFrameCount = 0;
  if (Q.Bounds.Descriptor)
    return;
  HeapSlot *Block = findHeapBlock(int64_t(Q.Origin));
  if (!Block || Block->Bounds.Begin != int64_t(Q.Origin))
    Block = findHeapBlock(Q.Address);
  if (!Block)
    return;
  R.Object = abi::ObjectKind::Heap;
  R.ObjectBegin = Block->Bounds.Begin;
  R.ObjectEnd = Block->Bounds.End;
  R.AllocationFrameCount =
      recordCallChain(Block->Allocated, 0, abi::MaxHeapFrames, Q.Used);
  if (Block->Bounds.End < 0)
    R.FreeFrameCount =
        recordCallChain(Block->Freed, 0, abi::MaxHeapFrames, Q.Used);
}

CUDASAN_COLD inline void recordAccess(volatile Request &Q) {
  MappedRecord &R = mailbox().Record;
  R.Kind = Q.Kind;
  R.IsTensorCopy = false;
  if (Q.Site) {
    R.Type = Q.Site->Type;
    R.Alignment = Q.Site->Alignment;
  }
  R.Address = Q.Address;
  R.Size = Q.Size;
  R.Origin = Q.Origin;
  R.ObjectBegin = Q.Bounds.Begin;
  R.ObjectEnd = Q.Bounds.End;
  R.Launch = outermostContext(Q.Context);
  recordThread(R);
  const abi::Object *Descriptor = Q.Bounds.Descriptor;
  R.Object = Descriptor ? Descriptor->Kind : abi::ObjectKind::None;
  R.HasAddress = !Descriptor || Descriptor->HasAddress;
  Q.Used.Frames = 0;
  Q.Used.Text = appendText(0, Descriptor ? Descriptor->Name.get() : nullptr);
}

// Writes the mailbox's record. The pointer is a template argument, so that a
// kernel holds only the recorders that it can reach.
using Recorder = void (*)(volatile Request &);

CUDASAN_INLINE inline void record(volatile Request &Q) {
  recordAccess(Q);
  mailbox().Record.FrameCount =
      recordCallChain(Q.Where, Q.Context, abi::MaxRecordedFrames, Q.Used);
  recordHeapBlock(Q);
}

// The watch that awaits this access, or 0.
CUDASAN_COLD inline uint32_t findWatch(const volatile Request &Q) {
  const uint32_t Number =
      abi::findEntry<FreshReader>(state().Shadow, Q.Address).watch();
  if (Number == 0 || !scratch().Watches[Number].IsArmed)
    return 0;
  const uint64_t Launch = outermostContext(Q.Context);
  return (Launch & abi::ContextIsLaunch) &&
                 scratch().Watches[Number].LaunchDigest ==
                     Launch >> abi::ContextDigestShift
             ? Number
             : 0;
}

inline void blame(volatile Request &Q, const abi::ListedObject &Object) {
  Q.Bounds.Begin = Object.Begin;
  Q.Bounds.End = Object.End;
  Q.Bounds.Descriptor = Object.Descriptor;
}

// Whether only the host, or touching the address, can tell if it is a bug.
inline bool isInDoubt(const volatile Request &Q) {
  return Q.Kind == abi::Fault::Watched || Q.Kind == abi::Fault::Crossing ||
         (Q.Kind == abi::Fault::Unmapped &&
          uint64_t(Q.Address) >= abi::NullPageSize);
}

// With the mailbox locked, it takes the host's answer to this fault too.
CUDASAN_COLD inline bool isSuppressed(const volatile Request &Q,
                                      bool TakesAnswer = false) {
  const uint64_t Key = keyOfFault(Q.Kind, Q.Where, Q.Context);
  CUDASAN_GLOBAL volatile uint64_t &Slot = slotOfFault(Key);
  if (TakesAnswer && mailbox().State == abi::MailboxState::Suppressed) {
    Slot = Key;
    publish(abi::MailboxState::Idle);
  }
  return Slot == Key;
}

// What the host has said of this crossing. Crossing if it has not been asked.
CUDASAN_COLD inline abi::Fault recallCrossing(const volatile Request &Q) {
  const uint64_t Consent = keyOfConsent(Q.Site, Q.Origin, Q.TargetBegin);
  if (slotOfFault(Consent) == Consent)
    return abi::Fault::None;
  const uint64_t Refusal = keyOfRefusal(Consent, Q.Context);
  return slotOfFault(Refusal) == Refusal ? abi::Fault::AllocationOverflow
                                         : abi::Fault::Crossing;
}

// The mailbox is locked, and has the record.
CUDASAN_COLD inline void askAboutCrossing(const volatile Request &Q) {
  mailbox().Record.TargetBegin = Q.TargetBegin;
  mailbox().Record.TargetEnd = Q.TargetEnd;
  failAndWait();
  uint64_t Key = keyOfConsent(Q.Site, Q.Origin, Q.TargetBegin);
  if (mailbox().State != abi::MailboxState::Suppressed)
    Key = keyOfRefusal(Key, Q.Context);
  slotOfFault(Key) = Key;
  publish(abi::MailboxState::Idle);
}

// Returns true if the fault is suppressed, or the caller is to stop the thread.
// If not, it must be judged again.
template <Recorder Record = record>
CUDASAN_INLINE inline bool report(volatile Request &Q) {
  if (!state().HostMailbox)
    __builtin_trap();
  if (!isInDoubt(Q) && isSuppressed(Q))
    return true;
  if (!tryLockMailbox())
    return __cudasan_stops_in_callers && isAskedToStop();
  Record(Q);
  if (!isInDoubt(Q)) {
    failAndWait();
    if (mailbox().State == abi::MailboxState::Stop) {
      if (!__cudasan_stops_in_callers)
        __builtin_trap();
      return true;
    }
    isSuppressed(Q, /*TakesAnswer=*/true);
  } else if (Q.Kind == abi::Fault::Unmapped) {
    probe(Q.Address);
  } else if (Q.Kind == abi::Fault::Crossing) {
    askAboutCrossing(Q);
  } else if (const uint32_t Number = findWatch(Q)) {
    scratch().Watches[Number].IsArmed = 0;
    post(Number);
    return false;
  }
  unlockMailbox();
  return false;
}

// Only a site's first thread writes a record; the rest are counted.
template <Recorder Record = record>
Outcome reportAndRecover(volatile Request &Q) {
  if (isInDoubt(Q) || !state().HostMailbox || state().MayStop)
    return report<Record>(Q) ? Outcome::Skipped : Outcome::AskAgain;
  bool IsNew = false;
  const uint32_t Index = findRecoveredSite(Q.Where, IsNew);
  if (Index == abi::MaxRecoveredSites)
    return Outcome::Skipped;
  if (IsNew) {
    if (!tryLockMailbox())
      return Outcome::AskAgain;
    if (scratch().RecoveredSiteCount != Index) {
      unlockMailbox();
      return Outcome::AskAgain;
    }
    Record(Q);
    addRecoveredSite(Index, Q.Where);
    post(Index);
  }
  countRecoveredThread(Index, Q.Context);
  return Outcome::Skipped;
}

CUDASAN_INLINE inline void describe(volatile Request &Q, int64_t Address,
                                    uint64_t Size, const abi::AccessSite *Site,
                                    uint64_t Origin, int64_t Begin, int64_t End,
                                    uint64_t Context) {
  Q.Address = Address;
  Q.Size = Size;
  Q.Origin = Origin;
  Q.Site = Site;
  Q.Bounds.Begin = Begin;
  Q.Bounds.End = End;
  Q.Bounds.Descriptor = Origin & abi::OriginIsObject
                            ? reinterpret_cast<const abi::Object *>(
                                  Origin & abi::OriginAddressMask)
                            : nullptr;
  Q.Context = Context;
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_REPORT_H
