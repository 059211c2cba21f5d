// Follows what orders the accesses of different threads.
//
// Each rule may see an order that is not there, but misses none, so a race that
// is reported is real. In particular, an acquire counts as having seen every
// release so far: a chain through code without checks then needs no following.

#ifndef CUDASAN_DEVICE_THREAD_ORDER_H
#define CUDASAN_DEVICE_THREAD_ORDER_H

#include "runtime/device/thread/State.h"

namespace cudasan::device {

inline void teach(CUDASAN_GLOBAL Knowledge &To, Knowledge News) {
  raise(To.Horizon, News.Horizon);
  if (News.Warps & ~To.Warps)
    setBits(To.Warps, News.Warps);
}

inline void releaseTo(OwnState &T, CUDASAN_GLOBAL Knowledge &To) {
  T.Stamp = greatest(T.Stamp + 1, uint32_t(T.Warp->Known.Horizon));
  const Knowledge Past = {T.Stamp, T.Warp->Known.Warps |
                                       1U << T.InShared.Thread / WarpSize};
  raise(T.Warp->LastRelease, T.Stamp);
  teach(To, Past);
  teach(T.Block->Released, Past);
  __nvvm_membar_cta();
  restamp(T);
}

// What one lane learns, its whole warp is taken to know.
inline void acquireFrom(OwnState &T, CUDASAN_GLOBAL Knowledge &From) {
  const Knowledge News = {loadFresh(From.Horizon), loadFresh(From.Warps)};
  teach(T.Warp->Known, News);
  T.Stamp = greatest(T.Stamp, News.Horizon);
  T.MayKnowWriter = true;
  restamp(T);
}

inline CUDASAN_GLOBAL uint32_t &lastReleaseOf(uint32_t Serial) {
  return threadScratch().LastReleases[Serial % ThreadScratch::NoteSlots];
}

// Between blocks, the whole block stands for its threads. Returns the stamp.
inline uint32_t releaseToGrid(OwnState &T) {
  const uint32_t Stamp =
      __builtin_elementwise_add_sat(loadFresh(T.Block->GridStamp), 1U);
  raise(T.Block->GridStamp, Stamp);
  raise(lastReleaseOf(T.InGlobal.Serial), Stamp);
  raise(threadScratch().GridClock, Stamp);
  return Stamp;
}

inline void acquireFromGrid(OwnState &T, CUDASAN_GLOBAL uint32_t &Clock) {
  const uint32_t Horizon = loadFresh(Clock);
  raise(T.Block->GridHorizon, Horizon);
  raise(T.Block->GridStamp, Horizon);
}

inline void acquireAll(OwnState &T) {
  // The program's own read comes first.
  __nvvm_membar_cta();
  acquireFromGrid(T, threadScratch().GridClock);
  acquireFrom(T, T.Block->Released);
}

// Returns the phase.
inline uint32_t arriveAt(OwnState &T, CUDASAN_GLOBAL Channel &C) {
  const uint32_t Phase = loadFresh(C.Phase);
  releaseTo(T, C.Arrived[Phase % Channel::Phases]);
  return Phase;
}

inline void departFrom(OwnState &T, CUDASAN_GLOBAL Channel &C, uint32_t Phase) {
  raise(C.Phase, Phase + 1);
  // A thread that only arrives may have come before any had left the last one.
  acquireFrom(T, C.Arrived[(Phase - 1) % Channel::Phases]);
  acquireFrom(T, C.Arrived[Phase % Channel::Phases]);
  __nvvm_membar_cta();
}

// Returns FollowedMbarriers if the block has used too many.
inline uint32_t findMbarrier(const OwnState &T, int64_t Address) {
  const uint32_t Key = uint32_t(Address) | 1;
  uint32_t Index = 0;
#pragma nounroll
  for (; Index < FollowedMbarriers; ++Index) {
    CUDASAN_GLOBAL uint32_t &Slot =
        T.Block->Channels[NamedBarriers + Index].Address;
    const uint32_t Seen = Slot ? Slot : swapIf(Slot, 0U, Key);
    if (Seen == 0 || Seen == Key)
      break;
  }
  return Index;
}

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

// Every lane of Mask that has not exited calls it.
inline void syncLanes(OwnState &T, uint32_t Mask) {
  T.Clock = greatestAmong(Mask, T.Clock) + 1;
  T.Stamp = greatestAmong(Mask, T.Stamp);
  T.HeardLanes = __nvvm_vote_any_sync(Mask, T.HeardLanes & ~Mask) ? ~0U : Mask;
  if (Mask == T.Lanes) {
    T.WholeWarpClock = T.Clock;
    T.HeardLanes = 0;
  }
  T.MayKnowWriter = true;
  restamp(T);
}

inline void startEpoch(OwnState &T) {
  // A stamp below some warp's horizon would look old at once.
  T.Stamp = greatest(T.Stamp, uint32_t(T.Block->Settled[T.Epoch % 2]));
  ++T.Epoch;
  T.Clock = T.WholeWarpClock = T.HeardLanes = 0;
  T.MayKnowWriter = false;
  restamp(T);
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

// Returns false if no note of its block is left, or it is from another launch.
inline bool findNote(const OwnState &T, Record Other, BlockNote &Note) {
  Note = loadWhole<true>(
      threadScratch().Notes[Other.Serial % ThreadScratch::NoteSlots]);
  return Note.Serial == Other.Serial && Note.Launch == T.Block->Launch;
}

inline bool isConcurrentInGrid(const OwnState &T, Record Other) {
  BlockNote Note;
  const uint32_t Horizon = T.Block->GridHorizon;
  return findNote(T, Other, Note) && Horizon != UINT32_MAX &&
         uint64_t(Note.FirstGridStamp) + Other.Clock >=
             least(Horizon, loadFresh(lastReleaseOf(Other.Serial)));
}

inline bool isConcurrentInBlock(const OwnState &T, Record Other) {
  const uint32_t Own = T.InShared.Thread;
  if (Other.Kind == uint8_t(abi::AccessKind::Async)) {
    const CopyWait Last =
        loadWhole(warpOf(T, Other.Thread).Copies[Other.Thread % WarpSize]);
    if (Other.Value >= Last.Landed)
      return !T.Block->HasGivenUp;
    if (Other.Value >= Last.Earlier) {
      Other.Epoch = Last.Epoch;
      Other.Stamp = Last.Stamp;
      Other.Clock = Last.Clock;
    }
  }
  if (Other.Thread == Own || Other.Epoch != T.Epoch)
    return false;
  if (Other.Thread / WarpSize == Own / WarpSize &&
      Other.Clock < (T.HeardLanes >> Other.Thread % WarpSize & 1
                         ? T.Clock
                         : T.WholeWarpClock))
    return false;
  return !(Other.Stamp < T.Warp->Known.Horizon &&
           Other.Stamp < loadFresh(warpOf(T, Other.Thread).LastRelease) &&
           (T.Warp->Known.Warps >> Other.Thread / WarpSize & 1)) &&
         !T.Block->HasGivenUp;
}

// Whether nothing orders the access before what the thread does now.
__attribute__((noinline)) inline bool isConcurrent(const OwnState &T,
                                                   abi::BoundsPair Bits) {
  const auto Other = __builtin_bit_cast(Record, Bits);
  return Other.Serial == T.InShared.Serial ? isConcurrentInBlock(T, Other)
                                           : isConcurrentInGrid(T, Other);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_ORDER_H
