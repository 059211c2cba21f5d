// Checks that the threads of a barrier or a warp operation can all get there.
//
// A thread says what it waits in, and then looks at the others. Of two that
// would wait for each other for ever, the later one therefore finds out.

#ifndef CUDASAN_DEVICE_THREAD_MEETINGS_H
#define CUDASAN_DEVICE_THREAD_MEETINGS_H

#include "runtime/device/thread/Conflicts.h"

namespace cudasan::device {

inline void announce(OwnState &T, Wait W, const abi::Location *Where) {
  T.Warp->Places[ownLane()] = Where;
  __nvvm_membar_cta();
  storeWhole(T.Warp->Waits[ownLane()], W);
}

inline uint32_t threadOfLane(const OwnState &T, uint32_t Lane) {
  return T.InShared.Thread - ownLane() + Lane;
}

// The same for each copy that the optimizer makes. Zero if it lost the line.
inline uint32_t hashPlace(const abi::Location *Where, uint64_t Context) {
  if (frameOf(Context) && (Context & abi::ContextIsOwnFrame))
    Context = frameOf(Context)->CallerContext;
  uint32_t Hash = 0;
  while (Where) {
    if (Where->Line == 0)
      return 0;
    Hash = (Hash + Where->Line * 509 + Where->Column) * 0x9E3779B1U;
    Where = Where->InlinedAt.get();
    if (const abi::Frame *Caller = frameOf(Context); Caller && !Where) {
      Where = Caller->CallInProgress;
      Context = Caller->CallerContext;
    }
  }
  return Hash;
}

inline void requireSameBarrier(OwnState &T, uint32_t Place, uint64_t Context) {
  constexpr uint32_t ThreadBits = 10;
  const uint64_t Own = uint64_t(Place) << 32 | (T.Epoch + 1) << ThreadBits |
                       uint32_t(T.InShared.Thread);
  const auto IsCurrent = [Own](uint64_t Seen) {
    return uint32_t(Seen ^ Own) >> ThreadBits == 0;
  };
  CUDASAN_GLOBAL uint64_t &Slot = T.Block->Barrier[T.Epoch % 2];
  uint64_t Seen = Slot;
  if (!IsCurrent(Seen))
    Seen = exchange(Slot, Own);
  if (IsCurrent(Seen) && Seen >> 32 != Place && !T.Block->HasGivenUp)
    reportSync(T, abi::Fault::BarrierDivergence, 0, Seen % (1U << ThreadBits),
               0, Context);
}

// Lanes cannot come to a warp operation from a barrier.
inline void requireNoneAwaitsLane(OwnState &T, uint64_t Context) {
  for (uint32_t Rest = T.Warp->Waiting; Rest; Rest &= Rest - 1)
    if (const Wait Other = loadWhole<true>(T.Warp->Waits[firstOf(Rest)]);
        Other.Operation && Other.Operation != Wait::AtBarrier &&
        (Other.Detail >> ownLane() & 1))
      reportSync(T, abi::Fault::InvalidWarpMask, 0,
                 threadOfLane(T, firstOf(Rest)), Other.Detail, Context);
}

// For when the lanes of Mask are not all here together. Those of Agreeing are
// here, with the same mask and operation.
__attribute__((noinline)) inline void
awaitLanes(OwnState &T, uint32_t Mask, uint32_t Agreeing, uint32_t Operation,
           const abi::Location *Where, uint64_t Context) {
  const uint32_t Own = 1U << ownLane();
  announce(T, {Operation, Mask}, Where);
  setBits(T.Warp->Waiting, Own);
  __nvvm_membar_cta();
  CUDASAN_GLOBAL Wait *const Waits = T.Warp->Waits;
  for (uint32_t Rest = Mask & T.Lanes & ~Agreeing; Rest; Rest &= Rest - 1) {
    const Wait Other = loadWhole(Waits[firstOf(Rest)]);
    const bool IsAtBarrier = Other.Operation == Wait::AtBarrier;
    if (IsAtBarrier ? Other.Detail == T.Epoch && !T.Block->HasGivenUp
                    : Other.Operation && (Other.Detail & Own) &&
                          (Other.Operation != Operation ||
                           ((Other.Detail ^ Mask) & T.Lanes)))
      reportSync(T, abi::Fault::InvalidWarpMask, Mask,
                 threadOfLane(T, firstOf(Rest)), IsAtBarrier ? 0 : Other.Detail,
                 Context);
  }
  __nvvm_bar_warp_sync(Mask & T.Lanes);
  storeWhole(T.Warp->Waits[ownLane()], Wait{});
  clearBits(T.Warp->Waiting, Own);
  // No lane goes on while another still seems to wait.
  __nvvm_bar_warp_sync(Mask & T.Lanes);
}

// The active lanes if they all have this mask and operation, and else the own.
inline uint32_t findAgreeingLanes(uint32_t Mask, uint32_t Operation) {
  const uint32_t Active = __nvvm_activemask();
  const auto IsLikeFirst = [Active](uint32_t Own) {
    return Own == uint32_t(__nvvm_shfl_sync_idx_i32(
                      Active, Own, firstOf(Active), WarpSize - 1));
  };
  const bool HasMask = IsLikeFirst(Mask), HasOperation = IsLikeFirst(Operation);
  return __nvvm_vote_all_sync(Active, HasMask && HasOperation)
             ? Active
             : 1U << ownLane();
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_MEETINGS_H
