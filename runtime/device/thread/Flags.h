// Follows hand-overs through memory, by PTX's rules: a fence and a write to a
// flag, then a read of that flag and a fence, each with a scope that holds both
// threads.

#ifndef CUDASAN_DEVICE_THREAD_FLAGS_H
#define CUDASAN_DEVICE_THREAD_FLAGS_H

#include "runtime/device/thread/Knowledge.h"

namespace cudasan::device {

// The flags that each launch has, besides those of the program.
enum LaunchFlag : uint8_t {
  // Gets every release, for a reader whose chain may lead through unseen code.
  AnyFlag,
  // Gets those that name no flag, and is part of every acquire.
  LooseFlag,
  // By the parity of a cooperative grid's barrier.
  BarrierFlags,
  LaunchFlagCount = BarrierFlags + 2,
};
constexpr uint32_t LaunchFlagSlots = 256 * LaunchFlagCount;

inline CUDASAN_GLOBAL GridFlag &flagOfLaunch(const OwnState &T,
                                             uint32_t Which) {
  return threadScratch()
      .Flags[(T.Block->Launch * LaunchFlagCount + Which) % LaunchFlagSlots];
}

inline CUDASAN_GLOBAL GridFlag &flagAt(int64_t Address) {
  constexpr uint32_t Slots = ThreadScratch::FlagSlots - LaunchFlagSlots - 1;
  return threadScratch().Flags[LaunchFlagSlots + uint32_t(Address) / 4 % Slots];
}

inline Reach reachOf(uint32_t Ordering) {
  return Ordering & abi::IsWide ? Reach::Grid : Reach::Block;
}

inline void joinFlag(const OwnState &T, CUDASAN_GLOBAL VectorClock &To,
                     CUDASAN_GLOBAL GridFlag &From) {
  if (!loadFresh(From.IsUsed))
    return;
  T.Block->UsesFlags = T.Block->UsesGrid = true;
  join</*IsFresh=*/true>(To.Others, From.Others);
}

// For a read that may have seen any release so far.
__attribute__((noinline)) inline void acquireAll(OwnState &T) {
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  T.Block->UsesFlags = true;
  T.DoubtsFlag = false;
#pragma nounroll
  for (uint32_t Warp = 0; Warp < blockWarps(); ++Warp)
    raise(Has.Known.Warps[Warp],
          loadFresh(warpOf(T, Warp * WarpSize).LastRelease));
  joinEngines(T, Has.Engines, T.Block->Finished);
  joinFlag(T, Has.Known, flagOfLaunch(T, AnyFlag));
  catchUp(T);
}

// If a poll has ended and no checked thread wrote its flag, the host or another
// launch did, and may have passed anything on.
inline void settleDoubt(OwnState &T) {
  if (T.DoubtsFlag)
    acquireAll(T);
}

// The release half of a fence.
__attribute__((noinline)) inline void fenceAccesses(OwnState &T, Reach To) {
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  settleDoubt(T);
  T.Block->UsesFlags = true;
  const Time Now = advance(T);
  raise(T.Warp->LastFence, Now);
  if (To != Reach::Grid)
    return;
  T.Block->UsesGrid = true;
  joinWarps(Has.Fenced, Has.Known.Warps);
  raise(Has.Fenced[ownWarp(T)], Now);
#pragma nounroll
  for (uint32_t Warp = 0; T.Epoch && Warp < blockWarps(); ++Warp)
    raise(Has.Fenced[Warp], timeAt(T, 0));
  T.Warp->NewsEpoch = T.Epoch + 1;
}

inline void fence(OwnState &T, Reach To) {
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  joinWarps(Has.Known.Warps, Has.Pending.Warps);
  joinOthers(T, Has.Known.Others, Has.Relayed);
  if (To == Reach::Grid)
    joinOthers(T, Has.Known.Others, Has.Pending.Others);
  fenceAccesses(T, To);
  if (!T.HasUsedLock)
    T.LockFence = greatest<Reach>(T.LockFence, To);
  catchUp(T);
}

inline void publishInBlock(OwnState &T, CUDASAN_GLOBAL Knowledge &To) {
  joinKnown(T, To, T.Warp->Has);
  raise(To.Known.Warps[ownWarp(T)], Time(T.Warp->LastFence));
}

__attribute__((noinline)) inline void
publishInGrid(OwnState &T, CUDASAN_GLOBAL GridFlag &To) {
  const uint64_t Serial = T.Block->Serial;
  *(CUDASAN_GLOBAL volatile uint32_t *)&To.IsUsed = true;
  join(To.Others, T.Warp->Has.Known.Others);
#pragma nounroll
  for (uint32_t Warp = 0; Warp < blockWarps(); ++Warp)
    if (const Time Fenced = T.Warp->Has.Fenced[Warp]; Fenced > T.Start) {
      raise(To.Others[indexAmongOthers(Serial, Warp)], Fenced);
      raise(noteOf(Serial).Published[Warp], Fenced);
    }
}

// Threads may take a lock in either order. So if one uses it with no fence, it
// races with the next owner as it would have with the last.
inline Reach limitByLock(OwnState &T, int64_t Address, uint32_t Ordering,
                         uint32_t Value) {
  if (T.Lock != (uint32_t(Address) | 1) || !(Ordering & abi::HasValue))
    return Reach::Grid;
  T.Lock = 0;
  return Value == T.LockValue && T.HasUsedLock ? T.LockFence : Reach::Grid;
}

inline void release(OwnState &T, int64_t Address, uint32_t Ordering,
                    uint32_t Value) {
  const bool IsGlobal = !isOnChipOrLocal(Address);
  // Another block of the cluster may read a flag in shared memory.
  const bool IsInGrid = IsGlobal || (T.Checks & abi::HasClusters);
  const Reach To =
      least(reachOf(Ordering), limitByLock(T, Address, Ordering, Value));
  if (Ordering & abi::IsFenced)
    fenceAccesses(T, reachOf(Ordering));
  if (IsGlobal && !(Ordering & abi::IsPoll))
    *(CUDASAN_GLOBAL volatile uint32_t *)&flagAt(Address).Launch =
        T.Block->Launch;
  if (T.Block->UsesFlags && To != Reach::Thread) {
    if (!Address)
      T.Block->HasLoose = true;
    publishInBlock(T, channel(T, Address ? keyOfAddress(Address)
                                         : uint32_t(LooseChannel)));
    if (IsInGrid && To == Reach::Grid && T.Block->UsesGrid) {
      publishInGrid(T, IsGlobal && Address ? flagAt(Address)
                                           : flagOfLaunch(T, LooseFlag));
      publishInGrid(T, flagOfLaunch(T, AnyFlag));
      return __nvvm_membar_gl();
    }
  }
  __nvvm_membar_cta();
}

// Another block of the cluster may have written a flag in shared memory.
inline void acquireLoose(OwnState &T, bool IsGlobal) {
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  if (T.Block->HasLoose)
    joinAll(T, Has, channel(T, LooseChannel));
  if (IsGlobal || (T.Checks & abi::HasClusters))
    joinFlag(T, Has.Known, flagOfLaunch(T, LooseFlag));
}

inline void acquireInGrid(OwnState &T, CUDASAN_GLOBAL VectorClock &Into,
                          int64_t Address, bool Polls) {
  // A block that is not checked may pass a release on to another flag.
  const bool SeesAll =
      T.Block->IsInWholeLaunch && !loadFresh(threadScratch().HasRefused);
  joinFlag(T, Into, SeesAll ? flagAt(Address) : flagOfLaunch(T, AnyFlag));
  if (Polls)
    T.DoubtsFlag =
        SeesAll && loadFresh(flagAt(Address).Launch) != T.Block->Launch;
}

inline void acquire(OwnState &T, int64_t Address, uint32_t Ordering,
                    uint32_t Value) {
  // The program's own read comes first.
  __nvvm_membar_cta();
  if (!Address)
    return acquireAll(T);
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  CUDASAN_GLOBAL VectorClock &Into =
      Ordering & abi::IsFenced ? Has.Known : Has.Pending;
  if (T.Block->UsesFlags) {
    CUDASAN_GLOBAL Knowledge &From = channel(T, keyOfAddress(Address));
    joinWarps(Into.Warps, From.Known.Warps);
    joinOthers(T, Ordering & abi::IsFenced ? Has.Known.Others : Has.Relayed,
               From.Known.Others);
    joinEngines(T, Has.Engines, From.Engines);
  }
  const bool IsInGrid = !isOnChipOrLocal(Address) && (Ordering & abi::IsWide);
  if (IsInGrid)
    acquireInGrid(T, Into, Address, Ordering & abi::IsPoll);
  acquireLoose(T, IsInGrid);
  if ((Ordering & abi::HasValue) && state().Threads.IsStrict) {
    T.Lock = uint32_t(Address) | 1;
    T.LockValue = Value;
    T.LockFence = Ordering & abi::IsFenced ? reachOf(Ordering) : Reach::Thread;
    T.HasUsedLock = false;
  }
  catchUp(T);
}

// An address's place in BlockState::Observed, a blocked Bloom filter.
struct FilterBits {
  uint32_t Word, Mask;
};

// A false match hides a race. One product would give them at fixed distances,
// such as that between two allocations.
inline FilterBits filterBitsOf(int64_t Address) {
  uint32_t Hash = uint32_t(Address) / 4 * 0x9E3779B1U;
  Hash = (Hash ^ Hash >> 15) * 0x85EBCA6BU;
  return {Hash >> 27, 1U << (Hash >> 22) % 32 | 1U << (Hash >> 17) % 32 |
                          1U << (Hash >> 12) % 32};
}

inline bool isObserved(const OwnState &T, int64_t Address) {
  const auto [Word, Mask] = filterBitsOf(Address);
  return (T.Block->Observed[Word] & Mask) == Mask;
}

inline void observe(OwnState &T, int64_t Address, bool Polls) {
  if (Polls)
    T.Block->HasPolled = true;
  if (isObserved(T, Address))
    return;
  const auto [Word, Mask] = filterBitsOf(Address);
  T.Block->UsesTables = true;
  setBits(T.Block->Observed[Word], Mask);
  __nvvm_membar_cta();
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_FLAGS_H
