// The device runtime's entry points; runtime/abi/Device.h has their contracts.
// This is compiled to bitcode, which the pass links into each module.
//
// A kernel is given the registers of the deepest call that it might make, so
// the cold functions are written to be small, not quick.

#include "runtime/device/Heap.h"
#include "runtime/device/Mailbox.h"
#include "runtime/device/Recovery.h"
#include "runtime/device/Verdict.h"

using namespace cudasan::abi;
using namespace cudasan::device;

static const ShadowEntry NoEntry = {};
static const ShadowEntry *const NoRegion = &NoEntry;

extern "C" {
ModuleState CUDASAN_SYMBOL(state) = {{&NoRegion, 0, 0}, nullptr, nullptr};
}

CUDASAN_COLD static BoundsPair findFreshEntry(int64_t Address) {
  ShadowEntry Entry = findEntry<FreshReader>(state().Shadow, Address);
  if (Entry.End == 0)
    Entry = findHeapEntry(Address);
  return BoundsPair{Entry.Begin, Entry.End};
}

namespace {
// A check's arguments, held in memory.
struct Request : Suspect {
  // Null for a call to free.
  const AccessSite *Site;
  const Location *Where;
  ListedObject Bounds;
  uint64_t Context;
  Fault Kind;
  Cursor Used;
};

struct DeviceMemory {
  const volatile Request &R;

  static ShadowEntry findEntry(int64_t Address) {
    const BoundsPair Pair = findFreshEntry(Address);
    return ShadowEntry{Pair[0], Pair[1]}.unwatched();
  }
  const ListedObject *findObject(int64_t Address) const {
    return cudasan::device::findObject(Address, R.Context);
  }
  const ListedObject *findEndedLocal(int64_t Address) const {
    return cudasan::device::findObject(Address, R.Context, Scope::Ended);
  }
  bool listsAllLocals() const {
    return cudasan::device::listsAllLocals(R.Context);
  }
  static bool isLocal(int64_t Address) {
    return cudasan::device::isLocal(Address);
  }
  static bool isOnChipOrLocal(int64_t Address) {
    return cudasan::device::isOnChipOrLocal(Address);
  }
};

enum class Outcome : bool { Skipped, AskAgain };
} // namespace

// Any bounds are safe to return that hold only legal addresses; a good guess
// merely keeps the pointer's accesses on the fast path.
CUDASAN_COLD static BoundsPair guessBounds(int64_t Root, uint64_t Context) {
  constexpr BoundsPair Nothing = {0, 0}, Anything = {NullPageSize, INT64_MAX};
  if (uint64_t(Root) < NullPageSize)
    return Nothing;
  if (const ListedObject *Object = findObject(Root, Context))
    return BoundsPair{Object->Begin, Object->End};
  if (isLocal(Root)) {
    if (const ListedObject *Before = findObject(Root - 1, Context))
      return BoundsPair{Before->Begin, Before->End};
    // A kernel with no frame gives its look-ups no context.
    return !Context || listsAllLocals(Context) ||
                   findObject(Root, Context, Scope::Ended)
               ? Nothing
               : Anything;
  }
  if (isOnChipOrLocal(Root))
    return Anything;
  const ShadowEntry Entry = findEntry<CachedReader>(state().Shadow, Root);
  if (Entry.isFreed())
    return Nothing;
  if (Entry.watch() && !scratch().Watches[Entry.watch()].IsArmed)
    return BoundsPair{Entry.unwatched().Begin, Entry.End};
  if (Entry.watch())
    return Nothing;
  if (const ShadowEntry Block = findHeapEntry(Root); Block.End != 0)
    return Block.isLive() ? BoundsPair{Block.Begin, Block.End} : Nothing;
  // A one-based pointer lies just before its allocation.
  const ShadowEntry Next =
      findEntry<CachedReader>(state().Shadow, Root + GranuleSize);
  if (Next.isLive() || !isKnownReachable(Root))
    return BoundsPair{Next.Begin, Next.End};
  return Anything;
}

// The host cannot look up heap blocks, so the record describes the block.
CUDASAN_COLD static void recordHeapBlock(volatile Request &Q) {
  MappedRecord &R = mailbox().Record;
  R.AllocationFrameCount = 0;
  R.FreeFrameCount = 0;
  if (Q.Bounds.Descriptor)
    return;
  HeapSlot *Block = findHeapBlock(int64_t(Q.Origin));
  if (!Block || Block->Bounds.Begin != int64_t(Q.Origin))
    Block = findHeapBlock(Q.Address);
  if (!Block)
    return;
  R.Object = ObjectKind::Heap;
  R.ObjectBegin = Block->Bounds.Begin;
  R.ObjectEnd = Block->Bounds.End;
  R.AllocationFrameCount =
      recordCallChain(Block->Allocated, 0, MaxHeapFrames, Q.Used);
  if (Block->Bounds.End < 0)
    R.FreeFrameCount = recordCallChain(Block->Freed, 0, MaxHeapFrames, Q.Used);
}

CUDASAN_COLD static void recordAccess(volatile Request &Q) {
  MappedRecord &R = mailbox().Record;
  R.Kind = Q.Kind;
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
  const Object *Descriptor = Q.Bounds.Descriptor;
  R.Object = Descriptor ? Descriptor->Kind : ObjectKind::None;
  R.HasAddress = !Descriptor || Descriptor->HasAddress;
  Q.Used.Frames = 0;
  Q.Used.Text = appendText(0, Descriptor ? Descriptor->Name.get() : nullptr);
}

CUDASAN_INLINE static void record(volatile Request &Q) {
  recordAccess(Q);
  mailbox().Record.FrameCount =
      recordCallChain(Q.Where, Q.Context, MaxRecordedFrames, Q.Used);
  recordHeapBlock(Q);
}

// The watch that awaits this access, or 0.
CUDASAN_COLD static uint32_t findWatch(const volatile Request &Q) {
  const uint32_t Number =
      findEntry<FreshReader>(state().Shadow, Q.Address).watch();
  if (Number == 0 || !scratch().Watches[Number].IsArmed)
    return 0;
  const uint64_t Launch = outermostContext(Q.Context);
  return (Launch & ContextIsLaunch) && scratch().Watches[Number].LaunchDigest ==
                                           Launch >> ContextDigestShift
             ? Number
             : 0;
}

static void blame(volatile Request &Q, const ListedObject &Object) {
  Q.Bounds.Begin = Object.Begin;
  Q.Bounds.End = Object.End;
  Q.Bounds.Descriptor = Object.Descriptor;
}

CUDASAN_COLD static Fault findFault(volatile Request &Q) {
  if (!ShadowEntry::live(Q.Bounds.Begin, Q.Bounds.End)
           .holds(Q.Address, Q.Size)) {
    const Verdict V = judge(Q, DeviceMemory{Q});
    if (V.Object)
      blame(Q, *V.Object);
    if (V.Kind == Fault::ObjectOverflow && Q.Bounds.End < 0)
      return Fault::UseAfterScope;
    if (V.Kind != Fault::None &&
        (V.Kind != Fault::Unmapped || !isKnownReachable(Q.Address)))
      return V.Kind;
    if (findWatch(Q))
      return Fault::Watched;
  }
  return Q.Address & (Q.Site->Alignment - 1) ? Fault::Misaligned : Fault::None;
}

// Whether only the host, or touching the address, can tell if it is a bug.
static bool isInDoubt(const volatile Request &Q) {
  return Q.Kind == Fault::Watched ||
         (Q.Kind == Fault::Unmapped && uint64_t(Q.Address) >= NullPageSize);
}

// Returns only if the access must be judged again.
CUDASAN_INLINE static void report(volatile Request &Q) {
  if (!state().HostMailbox)
    __builtin_trap();
  if (!tryLockMailbox())
    return;
  record(Q);
  if (!isInDoubt(Q)) {
    failAndWait();
  } else if (Q.Kind == Fault::Unmapped) {
    probe(Q.Address);
  } else if (const uint32_t Number = findWatch(Q)) {
    scratch().Watches[Number].IsArmed = 0;
    return post(Number);
  }
  unlockMailbox();
}

// Only a site's first thread writes a record; the rest are counted.
static Outcome reportAndRecover(volatile Request &Q) {
  if (isInDoubt(Q) || !state().HostMailbox) {
    report(Q);
    return Outcome::AskAgain;
  }
  bool IsNew = false;
  const uint32_t Index = findRecoveredSite(Q.Where, IsNew);
  if (Index == MaxRecoveredSites)
    return Outcome::Skipped;
  if (IsNew) {
    if (!tryLockMailbox())
      return Outcome::AskAgain;
    if (scratch().RecoveredSiteCount != Index) {
      unlockMailbox();
      return Outcome::AskAgain;
    }
    record(Q);
    addRecoveredSite(Index, Q.Where);
    post(Index);
  }
  countRecoveredThread(Index, Q.Context);
  return Outcome::Skipped;
}

CUDASAN_INLINE static void describe(volatile Request &Q, int64_t Address,
                                    uint64_t Size, const AccessSite *Site,
                                    uint64_t Origin, int64_t Begin, int64_t End,
                                    uint64_t Context) {
  Q.Address = Address;
  Q.Size = Size;
  Q.Origin = Origin;
  Q.Site = Site;
  Q.Bounds.Begin = Begin;
  Q.Bounds.End = End;
  Q.Bounds.Descriptor =
      Origin & OriginIsObject
          ? reinterpret_cast<const Object *>(Origin & OriginAddressMask)
          : nullptr;
  Q.Context = Context;
}

CUDASAN_INLINE static bool isLegal(volatile Request &Q) {
  if (const uint32_t Fixed = Q.Site->Size)
    Q.Size = Fixed;
  Q.Where = Q.Site->Where.get();
  Q.Kind = Q.Size == 0 ? Fault::None : findFault(Q);
  return Q.Kind == Fault::None;
}

// Frees the block, or describes in Q why it cannot.
CUDASAN_INLINE static bool tryToFree(volatile Request &Q, void *Pointer,
                                     const Location *Where, uint64_t Context) {
  const auto Address = reinterpret_cast<int64_t>(Pointer);
  if (!Pointer)
    return true;
  describe(Q, Address, 0, nullptr, Address, 0, 0, Context);
  Q.Where = Where;
  Q.Kind = Fault::InvalidFree;
  if (HeapSlot *Block = findHeapBlock(Address)) {
    if (Block->Bounds.Begin != Address)
      return false;
    Q.Kind = Fault::DoubleFree;
    if (Block->Bounds.End > 0)
      Block->Freed = Where;
    if (!markFreed(*Block))
      return false;
    quarantine(*Block);
    return true;
  }
  if (const ListedObject *Object = findObject(Address, Context)) {
    blame(Q, *Object);
    return false;
  }
  if (isOnChipOrLocal(Address) || uint64_t(Address) < NullPageSize ||
      findFreshEntry(Address)[1] != 0)
    return false;
  // Code without checks may have allocated it.
  free(Pointer);
  return true;
}

extern "C" {

CUDASAN_INLINE BoundsPair __cudasan_find_bounds(uint64_t Root) {
  const ShadowEntry Entry = findEntry<CachedReader>(state().Shadow, Root);
  return BoundsPair{Entry.Begin, Entry.End};
}

CUDASAN_INLINE BoundsPair __cudasan_refine_bounds(int64_t Root,
                                                  BoundsPair Found,
                                                  uint64_t Context) {
  // A null root passes with the empty bounds that it found.
  if (__builtin_expect(
          Root <= Found[1] && Found[0] < ShadowEntry::LowestWatched, true))
    return Found;
  return guessBounds(Root, Context);
}

CUDASAN_COLD void __cudasan_check(int64_t Address, uint64_t Size,
                                  const AccessSite *Site, uint64_t Origin,
                                  int64_t Begin, int64_t End,
                                  uint64_t Context) {
  volatile Request Q;
  describe(Q, Address, Size, Site, Origin, Begin, End, Context);
  while (true) {
    while (!isLegal(Q))
      report(Q);
    const AccessSite *Done = Q.Site;
    if (Done->IsLast)
      return;
    Q.Address = int64_t(uint64_t(Q.Address) + (Done[1].Offset - Done->Offset));
    Q.Site = Done + 1;
  }
}

CUDASAN_COLD uint32_t __cudasan_check_and_recover(
    int64_t Address, uint64_t Size, const AccessSite *Site, uint64_t Origin,
    int64_t Begin, int64_t End, uint64_t Context) {
  volatile Request Q;
  describe(Q, Address, Size, Site, Origin, Begin, End, Context);
  while (!isLegal(Q))
    if (reportAndRecover(Q) == Outcome::Skipped)
      return 0;
  return 1;
}

CUDASAN_COLD void *__cudasan_malloc(uint64_t Size, const Location *Where) {
  return allocateFromHeap(Size, Where, malloc);
}

CUDASAN_COLD void *__cudasan_aligned_malloc(uint64_t Size, uint64_t Alignment,
                                            const Location *Where) {
  return allocateFromHeap(Size, Where, [Alignment](uint64_t Bytes) {
    return __nv_aligned_device_malloc(Bytes, Alignment);
  });
}

CUDASAN_COLD void __cudasan_free(void *Pointer, const Location *Where,
                                 uint64_t Context) {
  volatile Request Q;
  if (!tryToFree(Q, Pointer, Where, Context))
    while (true)
      report(Q);
}

CUDASAN_COLD void __cudasan_free_and_recover(void *Pointer,
                                             const Location *Where,
                                             uint64_t Context) {
  volatile Request Q;
  if (!tryToFree(Q, Pointer, Where, Context))
    while (reportAndRecover(Q) == Outcome::AskAgain) {
    }
}

CUDASAN_COLD BoundsPair __cudasan_renew_bounds(BoundsPair Bounds) {
  return findHeapEntry(Bounds[0]).isFreed() ? BoundsPair{0, 0} : Bounds;
}

} // extern "C"
