// The device runtime's entry points; runtime/abi/Device.h has their contracts.
// This is compiled to bitcode, which the pass links into each module.
//
// A kernel is given the registers of the deepest call that it might make, so
// the cold functions are written to be small, not quick.

#include "runtime/device/Dump.h"
#include "runtime/device/Regions.h"
#include "runtime/device/Tensors.h"
#include "runtime/device/Tracing.h"
#include "runtime/device/Values.h"

using namespace cudasan::abi;
using namespace cudasan::device;

static const ShadowEntry NoEntry = {};
static const ShadowEntry *const NoRegion = &NoEntry;

extern "C" {
ModuleState CUDASAN_SYMBOL(state) = {
    {&NoRegion, 0, 0}, nullptr, nullptr, {}, {}, {}, nullptr, 0, 0};
}

CUDASAN_COLD static BoundsPair findFreshEntry(int64_t Address) {
  ShadowEntry Entry = findEntry<FreshReader>(state().Shadow, Address);
  if (Entry.End == 0)
    Entry = findHeapEntry(Address);
  else if (const Allowance Region = regionIn(Entry, Address); Region.End)
    Entry = Region.entry();
  return BoundsPair{Entry.Begin, Entry.End};
}

namespace {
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
  if (Entry.watch() && scratch().Watches[Entry.watch()].IsArmed)
    return Nothing;
  if (const Allowance Region = regionIn(Entry, Root); Region.End)
    return Region.forbidden() || Region.entry().isFreed()
               ? Nothing
               : BoundsPair{Region.entry().Begin, Region.End};
  if (Entry.watch() || Entry.isDivided())
    return BoundsPair{Entry.unwatched().Begin, Entry.End};
  if (const ShadowEntry Block = findHeapEntry(Root); Block.End != 0)
    return Block.isLive() ? BoundsPair{Block.Begin, Block.End} : Nothing;
  // A one-based pointer lies just before its allocation.
  const ShadowEntry Next =
      findEntry<CachedReader>(state().Shadow, Root + GranuleSize);
  if (Next.isLive() || !isKnownReachable(Root))
    return BoundsPair{Next.Begin, Next.End};
  return Anything;
}

CUDASAN_COLD static Fault findFault(volatile Request &Q) {
  if (!ShadowEntry::live(Q.Bounds.Begin, Q.Bounds.End)
           .holds(Q.Address, Q.Size)) {
    Verdict V = judge(Q, DeviceMemory{Q});
    if (V.Kind == Fault::Crossing) {
      const ShadowEntry Target = DeviceMemory::findEntry(Q.Address);
      Q.TargetBegin = Target.Begin;
      Q.TargetEnd = Target.End;
      V.Kind = recallCrossing(Q);
    }
    if (V.Object)
      blame(Q, *V.Object);
    if (V.Kind == Fault::ObjectOverflow && Q.Bounds.End < 0)
      return Fault::UseAfterScope;
    if (V.Kind != Fault::None &&
        (V.Kind != Fault::Unmapped || !isKnownReachable(Q.Address)))
      return V.Kind;
    if (isForbidden(Q.Address, *Q.Site))
      return Fault::Forbidden;
    if (findWatch(Q))
      return Fault::Watched;
  }
  return Q.Address & (Q.Site->Alignment - 1) ? Fault::Misaligned : Fault::None;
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

CUDASAN_COLD static void reportStackOverflow(const Frame *Own,
                                             const Location *Where) {
  volatile Request Q;
  describe(Q, 0, Own->RecursionBytes, nullptr, 0, 0, 0,
           uint64_t(Own) | ContextIsOwnFrame);
  Q.Where = Where;
  Q.Kind = Fault::StackOverflow;
  while (!report(Q)) {
  }
}

// Describes the access in Q if the object is dead.
CUDASAN_INLINE static bool isDeadTexture(volatile Request &Q, uint64_t Key,
                                         const AccessSite *Site,
                                         uint64_t Context) {
  describe(Q, Key, 0, Site, 0, 0, 0, Context);
  Q.Where = Site->Where.get();
  Q.Kind = Fault::DeadTexture;
  return scratch().Textures.Keys[DeadTextures::slotOf(Key)] == Key;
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
    while (!isLegal(Q) && !report(Q)) {
    }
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

CUDASAN_COLD uint32_t __cudasan_judge_tensor(
    uint64_t Map, uint32_t Mode, uint32_t Rank, int32_t C0, int32_t C1,
    int32_t C2, int32_t C3, int32_t C4, uint64_t Offsets, ApprovedMap *Approved,
    const AccessSite *Sites, uint64_t Context) {
  struct DeviceChecks : DeviceMemory {
    CUDASAN_INLINE static ShadowEntry boundsOf(int64_t Root, uint64_t Context) {
      const BoundsPair Found =
          __cudasan_refine_bounds(Root, __cudasan_find_bounds(Root), Context);
      return {Found[0], Found[1]};
    }
    CUDASAN_INLINE static bool isLegal(volatile Request &Q) {
      return ::isLegal(Q);
    }
  };
  volatile TensorRequest Q;
  Q.Context = Context;
  Q.Copy.Mode = TensorMode(Mode);
  Q.Copy.Rank = Rank;
  const int32_t Coordinates[] = {C0, C1, C2, C3, C4};
#pragma unroll
  for (unsigned D = 0; D < MaxTensorRank; ++D)
    Q.Copy.Coordinates[D] = Coordinates[D];
  for (unsigned D = 0; D < MaxTensorRank - 2; ++D)
    Q.Copy.Offsets[D] = Offsets >> 16 * D;
  return TensorCheck<DeviceChecks>::run(Q, Map, *Approved, Sites);
}

CUDASAN_INLINE uint32_t __cudasan_check_tensor(
    uint32_t IsActive, uint32_t IsFixed, uint64_t Map, uint32_t Mode,
    uint32_t Rank, int32_t C0, int32_t C1, int32_t C2, int32_t C3, int32_t C4,
    uint64_t Offsets, ApprovedMap *Approved, const AccessSite *Sites,
    uint64_t Context) {
  if (!IsActive)
    return 0;
  if (__builtin_expect(IsFixed ? Approved->TileBytes != 0
                               : isApproved(Map, *Approved),
                       true))
    return Approved->TileBytes;
  // The caller's record stays in registers, since the call gets another. One
  // thread feeds a whole block's pipeline, and cannot wait for its stack.
  ApprovedMap Judged = {};
  const uint32_t TileBytes = __cudasan_judge_tensor(
      Map, Mode, Rank, C0, C1, C2, C3, C4, Offsets, &Judged, Sites, Context);
  *Approved = Judged;
  return TileBytes;
}

CUDASAN_INLINE uint32_t __cudasan_may_be_dead_texture(uint64_t Key) {
  return state().DeviceScratch &&
         asGlobal(state().DeviceScratch)
                 ->Textures.Keys[DeadTextures::slotOf(Key)] == Key;
}

CUDASAN_COLD void __cudasan_check_texture(uint64_t Key, const AccessSite *Site,
                                          uint64_t Context) {
  volatile Request Q;
  if (isDeadTexture(Q, Key, Site, Context))
    while (!report(Q)) {
    }
}

CUDASAN_COLD uint32_t __cudasan_check_texture_and_recover(
    uint64_t Key, const AccessSite *Site, uint64_t Context) {
  volatile Request Q;
  if (!isDeadTexture(Q, Key, Site, Context))
    return 1;
  while (reportAndRecover(Q) == Outcome::AskAgain) {
  }
  return 0;
}

CUDASAN_INLINE void __cudasan_enter_recursion(Frame *Own,
                                              const Location *Where) {
  const auto *Caller = reinterpret_cast<const Frame *>(Own->CallerContext);
  // The first call's step would span its caller's frame, so it counts as 1. The
  // test makes up for that, and leaves room for the next call.
  const auto Step = uint32_t(uint64_t(Caller) - uint64_t(Own));
  Own->RecursionBytes =
      Caller->RecursionBytes ? Caller->RecursionBytes + Step : 1;
  if (!state().DeviceScratch || !Caller->RecursionBytes)
    return;
  const uint64_t Limit = asGlobal(state().DeviceScratch)->RecursionLimit;
  if (__builtin_expect(Limit && Own->RecursionBytes + 2 * Step > Limit, false))
    reportStackOverflow(Own, Where);
}

CUDASAN_COLD uint32_t __cudasan_is_asked_to_stop() { return isAskedToStop(); }

CUDASAN_COLD void __cudasan_dump(const void *Begin, uint64_t Size,
                                 const char *Type, const char *File,
                                 uint32_t Line, const char *Text) {
  dump(Begin, Size, Type, File, Line, Text);
}

void *__cudasan_tool_state() { return state().ToolState; }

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
    while (!report(Q)) {
    }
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

__attribute__((noinline)) uint32_t __cudasan_may_be_unwritten(
    int64_t Address, uint32_t Size, uint32_t OnChipStoreWidth) {
  return hasUnmarkedByte</*IsLoad=*/true>(Address, Size,
                                          StoreWidth(OnChipStoreWidth));
}

__attribute__((noinline)) uint32_t __cudasan_may_need_mark(int64_t Address,
                                                           uint32_t Size) {
  return hasUnmarkedByte</*IsLoad=*/false>(Address, Size, StoreWidth::Byte);
}

CUDASAN_COLD uint32_t __cudasan_follow_loads(int64_t Address,
                                             const ValueSite *Site,
                                             int64_t Variable,
                                             uint64_t Context) {
  uint32_t Flags = 0;
  if (isFollowed(Address))
    do
      Flags |= followLoad(Address + Site->Offset, Site, Variable, Context);
    while (!Site++->IsLast);
  return Flags;
}

CUDASAN_COLD void __cudasan_follow_stores(int64_t Address,
                                          const ValueSite *Site) {
  if (isFollowed(Address))
    do
      followStore(Address + Site->Offset, Site, 0);
    while (!Site++->IsLast);
}

CUDASAN_COLD void __cudasan_follow_flagged_store(int64_t Address,
                                                 const ValueSite *Site,
                                                 uint32_t Units, uint32_t Flags,
                                                 uint64_t Context) {
  followFlaggedStore<false>(Address, Site, Units, Flags, Context);
}

CUDASAN_COLD void __cudasan_follow_flagged_store_and_recover(
    int64_t Address, const ValueSite *Site, uint32_t Units, uint32_t Flags,
    uint64_t Context) {
  followFlaggedStore<true>(Address, Site, Units, Flags, Context);
}

CUDASAN_COLD void __cudasan_follow_copy(int64_t To, int64_t From, uint64_t Size,
                                        uint32_t ToWidth, uint32_t FromWidth) {
  if (isFollowed(To))
    followCopy(To, From, Size, StoreWidth(ToWidth), StoreWidth(FromWidth));
}

CUDASAN_COLD void __cudasan_use(uint32_t Flags, const ValueSite *Site,
                                uint64_t Context) {
  if (Flags && contents().Scratch)
    useUnwritten<false>(Flags, Site, Context);
}

CUDASAN_COLD void __cudasan_use_and_recover(uint32_t Flags,
                                            const ValueSite *Site,
                                            uint64_t Context) {
  if (Flags && contents().Scratch)
    useUnwritten<true>(Flags, Site, Context);
}

CUDASAN_COLD void __cudasan_mark_written(int64_t Begin, uint64_t Size) {
  if (isFollowed(Begin))
    markWritten(Begin, Size);
}

CUDASAN_COLD void __cudasan_mark_unwritten(int64_t Begin, uint64_t Size) {
  if (isFollowed(Begin))
    markUnwritten(Begin, Size);
}

CUDASAN_COLD uint32_t __cudasan_follow_range(int64_t Begin, uint64_t Size,
                                             const ValueSite *Site,
                                             int64_t Variable,
                                             uint64_t Context) {
  return isFollowed(Begin) ? followRange(Begin, Size, Site, Variable, Context)
                           : 0;
}

__attribute__((noinline)) void __cudasan_begin_trace(TraceRequest *Request) {
  if (!isTracedBlock(*Request))
    Request->Steps = 0;
}

CUDASAN_COLD void __cudasan_trace(TraceRequest *Request, int64_t Address,
                                  uint64_t Size, const AccessSite *Site,
                                  uint64_t Context) {
  trace(*Request, Address, Size, Site, Context);
}

CUDASAN_COLD void __cudasan_trace_wait(TraceRequest *Request) {
  hasBlockWaited(*Request) = 1;
}

} // extern "C"
