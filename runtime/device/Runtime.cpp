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
struct DeviceMemory {
  uint64_t Context;

  static ShadowEntry findEntry(int64_t Address) {
    return cudasan::abi::findEntry<FreshReader>(state().Shadow, Address);
  }
  const ListedObject *findObject(int64_t Address) const {
    return cudasan::device::findObject(Address, Context);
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

static void record(const Suspect &S, const AccessSite &Site, Fault Kind,
                   const ListedObject &Bounds, uint64_t Context) {
  MappedRecord &R = mailbox().Record;
  R.Kind = Kind;
  R.Type = Site.Type;
  R.Alignment = Site.Alignment;
  R.Address = S.Address;
  R.Size = S.Size;
  R.Origin = S.Origin;
  R.ObjectBegin = Bounds.Begin;
  R.ObjectEnd = Bounds.End;
  const Object *Descriptor = Bounds.Descriptor;
  R.Object = Descriptor ? Descriptor->Kind : ObjectKind::None;
  R.HasAddress = !Descriptor || Descriptor->HasAddress;
  recordThread(R);
  recordCallChain(Site.Where.get(), Context,
                  appendText(0, Descriptor ? Descriptor->Name.get() : nullptr));
}

// Returns false if it had to wait or to probe, and must be asked again.
static bool checkAccess(const Suspect &S, const AccessSite &Site, int64_t Begin,
                        int64_t End, uint64_t Context) {
  Verdict V;
  if (!ShadowEntry::live(Begin, End).holds(S.Address, S.Size))
    V = judge(S, DeviceMemory{Context});
  if (V.Kind == Fault::Unmapped && isKnownReachable(S.Address))
    V.Kind = Fault::None;
  if (V.Kind == Fault::None && (S.Address & (Site.Alignment - 1)))
    V.Kind = Fault::Misaligned;
  if (V.Kind == Fault::None)
    return true;
  if (!state().HostMailbox)
    __builtin_trap();

  if (!tryLockMailbox())
    return false;
  ListedObject Bounds = {Begin, End, nullptr};
  if (V.Object)
    Bounds = *V.Object;
  else if (S.Origin & OriginIsObject)
    Bounds.Descriptor =
        reinterpret_cast<const Object *>(S.Origin & OriginAddressMask);
  record(S, Site, V.Kind, Bounds, Context);
  if (V.Kind != Fault::Unmapped || uint64_t(S.Address) < NullPageSize)
    failAndWait();
  probe(S.Address);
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
  while (true) {
    const Suspect S = {int64_t(uint64_t(Address) + Site->Offset),
                       Site->Size ? Site->Size : Size, Origin};
    if (S.Size && !checkAccess(S, *Site, Begin, End, Context))
      continue;
    if (Site->IsLast)
      return;
    ++Site;
  }
}

} // extern "C"
