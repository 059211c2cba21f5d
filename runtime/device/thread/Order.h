// Tells whether anything orders a recorded access before the present one.

#ifndef CUDASAN_DEVICE_THREAD_ORDER_H
#define CUDASAN_DEVICE_THREAD_ORDER_H

#include "runtime/device/thread/Barriers.h"

namespace cudasan::device {

inline uint32_t countOf(Record R) { return R.Stamp << 8 | R.Clock; }

inline void setCount(Record &R, uint32_t Count) {
  Count = least(Count, MaxStamp << 8 | MaxClock);
  R.Stamp = Count >> 8;
  R.Clock = Count & MaxClock;
}

inline Time timeOf(Record R, Time Start) {
  return Start | uint32_t(R.Epoch) << StampBits | R.Stamp;
}

// Returns false if no note of its block is left, or it is from another launch.
inline bool findName(const OwnState &T, Record Other, BlockName &Name) {
  Name = loadWhole<true>(noteOf(Other.Serial).Name);
  return (Name.Serial & SerialMask) == Other.Serial &&
         Name.Launch == T.Block->Launch;
}

// Many warps share an entry, so the note tells whether this one has released.
inline bool isKnownInGrid(const OwnState &T, Record Other, uint64_t Serial,
                          bool NeedsFence) {
  const uint32_t Warp = Other.Thread / WarpSize;
  const uint32_t Index = indexAmongOthers(Serial, Warp);
  const Time Then = timeOf(Other, startOf(Serial));
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  return (Then < Has.Known.Others[Index] ||
          (!NeedsFence &&
           (Then < Has.Pending.Others[Index] || Then < Has.Relayed[Index]))) &&
         Then < loadFresh(noteOf(Serial).Published[Warp]);
}

inline bool isConcurrentInBlock(const OwnState &T, Record Other,
                                bool NeedsFence) {
  const uint32_t Own = T.InShared.Thread, Warp = Other.Thread / WarpSize;
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
  if (Other.Kind == uint8_t(abi::AccessKind::Offloaded))
    return (T.Start | countOf(Other)) >= Has.Engines[Other.Value % EngineCount];
  if (Other.Kind == uint8_t(abi::AccessKind::Async)) {
    const CopyWait Last =
        loadWhole(warpOf(T, Other.Thread).Copies[Other.Thread % WarpSize]);
    if (Other.Value >= Last.Landed)
      return true;
    if (Other.Value >= Last.Earlier) {
      Other.Epoch = Last.Epoch;
      Other.Stamp = Last.Stamp;
      Other.Clock = Last.Clock;
    }
  }
  if (Other.Thread == Own || Other.Epoch != T.Epoch)
    return false;
  if (Warp == Own / WarpSize &&
      Other.Clock < (T.HeardLanes >> Other.Thread % WarpSize & 1
                         ? T.Clock
                         : T.WholeWarpClock))
    return false;
  const Time Then = timeOf(Other, T.Start);
  return Then >= Has.Known.Warps[Warp] &&
         (NeedsFence || Then >= Has.Pending.Warps[Warp]) &&
         !isKnownInGrid(T, Other, T.Block->Serial, NeedsFence);
}

// Unless the present access NeedsFence, it is enough to have read a flag.
__attribute__((noinline)) inline bool
isConcurrent(OwnState &T, abi::BoundsPair Bits, bool NeedsFence) {
  const auto Other = __builtin_bit_cast(Record, Bits);
  settleDoubt(T);
  if (T.Block->HasGivenUp)
    return false;
  if (Other.Serial == T.InShared.Serial)
    return isConcurrentInBlock(T, Other, NeedsFence);
  BlockName Name;
  return findName(T, Other, Name) &&
         !isKnownInGrid(T, Other, Name.Serial, NeedsFence);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_ORDER_H
