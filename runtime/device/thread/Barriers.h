// Follows the order that barriers give, and the waits for asynchronous work.

#ifndef CUDASAN_DEVICE_THREAD_BARRIERS_H
#define CUDASAN_DEVICE_THREAD_BARRIERS_H

#include "runtime/device/thread/Flags.h"

namespace cudasan::device {

inline uint32_t greatestAmong(uint32_t Mask, uint32_t Own) {
  uint32_t Result = Own;
  uint32_t Pending = __nvvm_vote_ballot_sync(Mask, true);
  while (Pending) {
    const uint32_t Other =
        __nvvm_shfl_sync_idx_i32(Mask, Own, firstOf(Pending), WarpSize - 1);
    Result = greatest(Result, Other);
    Pending &= __nvvm_vote_ballot_sync(Mask, Own > Other);
  }
  return Result;
}

// For the lanes of Mask, once they agree on their clocks.
CUDASAN_INLINE inline void tickWarpClock(OwnState &T, uint32_t Mask) {
  ++T.Clock;
  if (Mask == T.Lanes) {
    T.WholeWarpClock = T.Clock;
    T.HeardLanes = 0;
  }
  T.MayKnowWriter = true;
  restamp(T);
}

// Every lane of Mask that has not exited calls it.
inline void syncLanes(OwnState &T, uint32_t Mask) {
  T.Clock = greatestAmong(Mask, T.Clock);
  T.Stamp = greatestAmong(Mask, T.Stamp);
  T.HeardLanes = __nvvm_vote_any_sync(Mask, T.HeardLanes & ~Mask) ? ~0U : Mask;
  tickWarpClock(T, Mask);
}

// The next epoch says all that the warps know of each other.
inline void endEpoch(OwnState &T) {
  if (T.Warp->NewsEpoch != T.Epoch + 1)
    return;
  joinAll(T, channel(T, EpochChannels + T.Epoch % 2), T.Warp->Has);
  T.Block->NewsEpoch[T.Epoch % 2] = T.Epoch + 1;
}

// Follows the thread through the Barriers that it has passed.
__attribute__((noinline)) inline void startEpoch(OwnState &T,
                                                 uint32_t Barriers) {
#pragma nounroll
  for (uint32_t Left = T.Epoch; Left < T.Epoch + least(Barriers, 2U); ++Left)
    if (T.Block->NewsEpoch[Left % 2] > Left)
      joinAll(T, T.Warp->Has, channel(T, EpochChannels + Left % 2));
  T.Epoch += Barriers;
  T.Stamp = T.Clock = T.WholeWarpClock = T.HeardLanes = 0;
  T.MayKnowWriter = false;
  restamp(T);
}

// Key is that of the barrier's first channel.
inline void arriveAt(OwnState &T, uint32_t Key, uint32_t Phase) {
  CUDASAN_GLOBAL Knowledge &To = channel(T, Key + Phase % PhaseChannels);
  raise(To.Known.Warps[ownWarp(T)], advance(T));
  joinAll(T, To, T.Warp->Has);
  __nvvm_membar_cta();
}

// A thread that only arrives may have taken the phase for the one before.
inline void departFrom(OwnState &T, uint32_t Key, uint32_t Phase) {
  joinAll(T, T.Warp->Has, channel(T, Key + (Phase - 1) % PhaseChannels));
  joinAll(T, T.Warp->Has, channel(T, Key + Phase % PhaseChannels));
  catchUp(T);
}

inline uint32_t keyOfNamed(uint32_t Id) {
  return NamedChannels + Id % NamedBarriers * PhaseChannels;
}

inline void arriveAtNamed(OwnState &T, uint32_t Id) {
  T.Block->UsesTables = true;
  T.NamedPhase = loadFresh(T.Block->NamedPhases[Id % NamedBarriers]);
  arriveAt(T, keyOfNamed(Id), T.NamedPhase);
}

inline void departFromNamed(OwnState &T, uint32_t Id) {
  raise(T.Block->NamedPhases[Id % NamedBarriers], T.NamedPhase + 1);
  departFrom(T, keyOfNamed(Id), T.NamedPhase);
}

// Returns FollowedMbarriers if the block has used too many, or it is not here.
inline uint32_t findMbarrier(const OwnState &T, int64_t Address) {
  if (!isOnChipOrLocal(Address))
    return FollowedMbarriers;
  T.Block->UsesTables = true;
  const uint32_t Key = uint32_t(Address) | 1;
  uint32_t Index = 0;
#pragma nounroll
  for (; Index < FollowedMbarriers; ++Index) {
    CUDASAN_GLOBAL uint32_t &Slot = T.Block->Mbarriers[Index].Address;
    const uint32_t Seen = Slot ? Slot : swapIf(Slot, 0U, Key);
    if (Seen == 0 || Seen == Key)
      break;
  }
  return Index;
}

inline bool hasCompleted(int64_t Mbarrier, uint32_t Parity) {
  uint32_t Has = 0;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.b64 p, [%1], %2; "
               "selp.u32 %0, 1, 0, p; }"
               : "=r"(Has)
               : "l"(Mbarrier), "r"(Parity)
               : "memory");
  return Has;
}

// The hardware counts arrivals and bytes, and shows the parity of its phase.
__attribute__((noinline)) inline uint32_t
currentPhase(const OwnState &T, uint32_t Index, int64_t Address) {
  CUDASAN_GLOBAL uint32_t &Counted = T.Block->Mbarriers[Index].Phase;
  while (true) {
    const uint32_t Before = loadFresh(Counted);
    const uint32_t Now = Before + hasCompleted(Address, Before % 2);
    if (loadFresh(Counted) != Before)
      continue;
    if (Now != Before) {
      raise(Counted, Now);
      __nvvm_membar_cta();
    }
    return Now;
  }
}

inline void learnFinished(OwnState &T, uint32_t Engine, uint32_t Count) {
  const Time Finished = T.Start | least(Count, (1U << TimeBits) - 1);
  raise(T.Warp->Has.Engines[Engine], Finished);
  raise(T.Block->Finished[Engine], Finished);
}

inline void arriveAtMbarrier(OwnState &T, int64_t Address) {
  const uint32_t Index = findMbarrier(T, Address);
  if (Index == FollowedMbarriers)
    return release(T, 0, abi::IsWide | abi::IsFenced, 0);
  arriveAt(T, keyOfAddress(Address), currentPhase(T, Index, Address));
}

// A wait for the wrong phase succeeds at once, and learns only of older ones.
inline void departFromMbarrier(OwnState &T, int64_t Address, int32_t Parity) {
  const uint32_t Index = findMbarrier(T, Address);
  if (Index == FollowedMbarriers)
    return acquireAll(T);
  uint32_t Phase = currentPhase(T, Index, Address);
  // Another phase may have ended since the wait.
  if (Phase && int32_t(Phase % 2) == Parity)
    --Phase;
  learnFinished(T, Index % MbarrierEngines, Phase);
  acquireLoose(T, /*IsGlobal=*/false);
  departFrom(T, keyOfAddress(Address), Phase - 1);
}

// The warps of a group of four do a matrix product together.
inline uint32_t engineOf(const OwnState &T, abi::WorkQueue Queue) {
  return Queue == abi::WorkQueue::BulkCopies
             ? FirstBulkEngine + ownWarp(T) % BulkEngines
             : FirstMatrixEngine + ownWarp(T) / 4;
}

inline void awaitCopies(OwnState &T, int32_t Groups) {
  CUDASAN_GLOBAL CopyWait &Last = T.Warp->Copies[ownLane()];
  const int32_t Earlier = loadWhole(Last).Landed;
  const int32_t Landed = least<int32_t>(T.CopyGroups - Groups, MaxCopyGroup);
  if (Landed > Earlier)
    storeWhole(Last,
               CopyWait{uint64_t(Earlier), uint64_t(Landed), T.InShared.Epoch,
                        T.InShared.Stamp, T.InShared.Clock});
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_BARRIERS_H
