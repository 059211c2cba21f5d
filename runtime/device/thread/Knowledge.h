// Vector clocks, and the channels through which a block's warps share them.
//
// What one lane learns, its whole warp is taken to know. That, like every other
// shortcut here, may see an order that is not there but misses none.

#ifndef CUDASAN_DEVICE_THREAD_KNOWLEDGE_H
#define CUDASAN_DEVICE_THREAD_KNOWLEDGE_H

#include "runtime/device/thread/State.h"

namespace cudasan::device {

constexpr uint32_t TimeBits = 28, StampBits = 16;
constexpr uint32_t StampMask = (1U << StampBits) - 1;

inline Time startOf(uint64_t Serial) { return Serial << TimeBits; }

// Records do not tell the last epochs apart, so their time covers them all.
inline Time timeAt(const OwnState &T, uint32_t Stamp) {
  return T.Start |
         (T.Epoch < MaxEpoch ? T.Epoch << StampBits | least(Stamp, StampMask)
                             : (1U << TimeBits) - 1);
}

inline uint32_t indexAmongOthers(uint64_t Serial, uint32_t Warp) {
  return (uint32_t(Serial) * blockWarps() + Warp) % MostWarps;
}

template <bool IsFresh = false>
__attribute__((noinline)) void join(CUDASAN_GLOBAL Time *To,
                                    CUDASAN_GLOBAL Time *From,
                                    uint32_t Count = MostWarps) {
  if (isWarpUniform(uint64_t(To), uint64_t(From))) {
    if (const uint32_t I = ownLane(); I < Count)
      raise(To[I], IsFresh ? loadFresh(From[I]) : From[I]);
    return __nvvm_bar_warp_sync(~0U);
  }
  // Loads take most of the time, unless they overlap.
  constexpr uint32_t Pairs = 4;
#pragma nounroll
  for (uint32_t At = 0; At < Count; At += 2 * Pairs) {
    auto *News = (CUDASAN_GLOBAL abi::BoundsPair *)&From[At];
    auto *Olds = (CUDASAN_GLOBAL abi::BoundsPair *)&To[At];
    uint32_t Later = 0;
#pragma unroll
    for (uint32_t I = 0; I < Pairs; ++I) {
      const abi::BoundsPair New = loadWhole<IsFresh>(News[I]);
      const abi::BoundsPair Old = loadWhole(Olds[I]);
      Later |= (uint32_t(New[0] > Old[0]) | (New[1] > Old[1]) << 1) << 2 * I;
    }
    for (; Later; Later &= Later - 1) {
      const uint32_t I = At + firstOf(Later);
      raise(To[I], IsFresh ? loadFresh(From[I]) : From[I]);
    }
  }
}

inline void joinWarps(CUDASAN_GLOBAL Time *To, CUDASAN_GLOBAL Time *From) {
  join(To, From, blockWarps());
}

inline void joinOthers(const OwnState &T, CUDASAN_GLOBAL Time *To,
                       CUDASAN_GLOBAL Time *From) {
  if (T.Block->UsesGrid)
    join(To, From);
}

inline void joinEngines(const OwnState &T, CUDASAN_GLOBAL Time *To,
                        CUDASAN_GLOBAL Time *From) {
  if (T.Block->UsesEngines)
    join(To, From, EngineCount);
}

inline void joinKnown(const OwnState &T, CUDASAN_GLOBAL Knowledge &To,
                      CUDASAN_GLOBAL Knowledge &From) {
  joinWarps(To.Known.Warps, From.Known.Warps);
  joinOthers(T, To.Known.Others, From.Known.Others);
  joinEngines(T, To.Engines, From.Engines);
}

// Programs split a fence from its flag by a barrier, on either side. So a
// barrier also passes on what is only pending or fenced.
__attribute__((noinline)) inline void joinAll(const OwnState &T,
                                              CUDASAN_GLOBAL Knowledge &To,
                                              CUDASAN_GLOBAL Knowledge &From) {
  joinKnown(T, To, From);
  if (T.Block->UsesFlags)
    joinWarps(To.Pending.Warps, From.Pending.Warps);
  if (!T.Block->UsesGrid)
    return;
  join(To.Pending.Others, From.Pending.Others);
  join(To.Known.Others, From.Relayed);
  joinWarps(To.Fenced, From.Fenced);
}

// A fast thread may arrive for the next phase before a slow one has left this
// one, so a barrier has a channel for each of a few phases.
constexpr uint32_t PhaseChannels = 4;

enum ChannelKey : uint16_t {
  // For a release that names no flag of this block's.
  LooseChannel = 4000,
  // By the parity of the epoch.
  EpochChannels,
  NamedChannels = EpochChannels + 2,
};

// An mbarrier's eight bytes have the keys of its phases.
inline uint32_t keyOfAddress(int64_t Address) { return uint32_t(Address) / 2; }

inline CUDASAN_GLOBAL Knowledge &channel(const OwnState &T, uint32_t Key) {
  return threadScratch().Channels[(uint32_t(T.InShared.Serial) * 1021 + Key) %
                                  ThreadScratch::ChannelSlots];
}

// Ends the thread's present stamp, and returns the time that covers it.
inline Time advance(OwnState &T) {
  const Time Now = timeAt(T, ++T.Stamp);
  raise(T.Warp->LastRelease, Now);
  restamp(T);
  return Now;
}

// For after the warp has learnt something.
inline void catchUp(OwnState &T) {
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  // The thread's next accesses must not look older than another lane's release.
  const Time Seen = greatest<Time>(Has.Known.Warps[ownWarp(T)],
                                   Has.Pending.Warps[ownWarp(T)]);
  if (Seen >> StampBits == timeAt(T, 0) >> StampBits)
    T.Stamp = greatest(T.Stamp, uint32_t(Seen) & StampMask);
  if (T.Block->UsesFlags || T.Block->UsesEngines)
    T.Warp->NewsEpoch = T.Epoch + 1;
  T.MayKnowWriter = true;
  restamp(T);
  __nvvm_membar_cta();
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_KNOWLEDGE_H
