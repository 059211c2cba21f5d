// The device runtime's entry points; runtime/abi/Device.h has their contracts.
// This is compiled to bitcode, which the pass links into each module.
//
// A kernel is given the registers of the deepest call that it might make, so
// the cold functions are written to be small, not quick.

#include "runtime/device/Mailbox.h"
#include "runtime/device/Verdict.h"

using namespace cudasan::abi;
using namespace cudasan::device;

static const ShadowEntry NoEntry = {};
static const ShadowEntry *const NoRegion = &NoEntry;

extern "C" {
ModuleState CUDASAN_SYMBOL(state) = {{&NoRegion, 0, 0}, nullptr, nullptr};
}

namespace {
// A check's arguments, held in memory.
struct Request : Suspect {
  const AccessSite *Site;
  ListedObject Bounds;
  uint64_t Context;
};

struct DeviceMemory {
  const volatile Request &R;

  static ShadowEntry findEntry(int64_t Address) {
    return cudasan::abi::findEntry<FreshReader>(state().Shadow, Address);
  }
  const ListedObject *findObject(int64_t Address) const {
    return cudasan::device::findObject(Address, R.Context);
  }
  static bool isOnChipOrLocal(int64_t Address) {
    return cudasan::device::isOnChipOrLocal(Address);
  }
};
} // namespace

// Any bounds are safe to return that hold only legal addresses; a good guess
// merely keeps the pointer's accesses on the fast path.
CUDASAN_COLD static BoundsPair guessBounds(int64_t Root, uint64_t Context) {
  if (uint64_t(Root) < NullPageSize)
    return BoundsPair{0, 0};
  if (const ListedObject *Object = findObject(Root, Context))
    return BoundsPair{Object->Begin, Object->End};
  if (!isOnChipOrLocal(Root)) {
    if (findEntry<CachedReader>(state().Shadow, Root).isFreed())
      return BoundsPair{0, 0};
    // A one-based pointer lies just before its allocation.
    const ShadowEntry Next =
        findEntry<CachedReader>(state().Shadow, Root + GranuleSize);
    if (Next.isLive() || !isKnownReachable(Root))
      return BoundsPair{Next.Begin, Next.End};
  }
  return BoundsPair{NullPageSize, INT64_MAX};
}

CUDASAN_COLD static void record(const volatile Request &Q, Fault Kind) {
  MappedRecord &R = mailbox().Record;
  R.Kind = Kind;
  R.Type = Q.Site->Type;
  R.Alignment = Q.Site->Alignment;
  R.Address = Q.Address;
  R.Size = Q.Size;
  R.Origin = Q.Origin;
  R.ObjectBegin = Q.Bounds.Begin;
  R.ObjectEnd = Q.Bounds.End;
  recordThread(R);
  const Object *Descriptor = Q.Bounds.Descriptor;
  R.Object = Descriptor ? Descriptor->Kind : ObjectKind::None;
  R.HasAddress = !Descriptor || Descriptor->HasAddress;
  const uint32_t TextOffset =
      appendText(0, Descriptor ? Descriptor->Name.get() : nullptr);
  recordCallChain(Q.Site->Where.get(), Q.Context, TextOffset);
}

CUDASAN_COLD static Fault findFault(volatile Request &Q) {
  if (!ShadowEntry::live(Q.Bounds.Begin, Q.Bounds.End)
           .holds(Q.Address, Q.Size)) {
    const Verdict V = judge(Q, DeviceMemory{Q});
    if (V.Object) {
      Q.Bounds.Begin = V.Object->Begin;
      Q.Bounds.End = V.Object->End;
      Q.Bounds.Descriptor = V.Object->Descriptor;
    }
    if (V.Kind != Fault::None &&
        (V.Kind != Fault::Unmapped || !isKnownReachable(Q.Address)))
      return V.Kind;
  }
  return Q.Address & (Q.Site->Alignment - 1) ? Fault::Misaligned : Fault::None;
}

// Returns false if it had to wait or to probe, and must be asked again.
static bool checkAccess(volatile Request &Q) {
  const Fault Kind = findFault(Q);
  if (Kind == Fault::None)
    return true;
  if (!state().HostMailbox)
    __builtin_trap();
  if (!tryLockMailbox())
    return false;
  record(Q, Kind);
  if (mailbox().Record.Kind != Fault::Unmapped ||
      uint64_t(Q.Address) < NullPageSize)
    failAndWait();
  probe(Q.Address);
  unlockMailbox();
  return false;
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
  if (__builtin_expect(Root <= Found[1], true))
    return Found;
  return guessBounds(Root, Context);
}

CUDASAN_COLD void __cudasan_check(int64_t Address, uint64_t Size,
                                  const AccessSite *Site, uint64_t Origin,
                                  int64_t Begin, int64_t End,
                                  uint64_t Context) {
  volatile Request Q;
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
  while (true) {
    if (const uint32_t Fixed = Q.Site->Size)
      Q.Size = Fixed;
    if (Q.Size != 0 && !checkAccess(Q))
      continue;
    const AccessSite *Done = Q.Site;
    if (Done->IsLast)
      return;
    Q.Address = int64_t(uint64_t(Q.Address) + (Done[1].Offset - Done->Offset));
    Q.Site = Done + 1;
  }
}

} // extern "C"
