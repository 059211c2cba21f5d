// Finds a block whose threads all wait, at barriers that none can complete.
//
// A thread at an mbarrier spins, and so can watch. The hardware holds a thread
// at any other barrier, so there the last to come watches before it goes in.

#ifndef CUDASAN_DEVICE_THREAD_DEADLOCKS_H
#define CUDASAN_DEVICE_THREAD_DEADLOCKS_H

#include "runtime/device/thread/Conflicts.h"

namespace cudasan::device {

// A copy that is under way is done long before this.
constexpr uint64_t DeadlockNanoseconds = 2'000'000'000;
constexpr uint32_t EndedWait = 1U << 11;

// Another block of a cluster may arrive at any time.
inline bool watchesForDeadlocks(const OwnState &T) {
  constexpr uint8_t Wanted = abi::ReportsSync | abi::MayDeadlock;
  return (T.Checks & (Wanted | abi::HasClusters)) == Wanted;
}

inline bool areAllIdle(uint32_t Idle) {
  return Idle % EndedWait == blockThreads();
}

// Returns whether the thread is the last to become idle.
inline bool beginWait(OwnState &T, const abi::Location *Where) {
  T.Warp->Places[ownLane()] = Where;
  __nvvm_membar_cta();
  T.SeenIdle = addTo(T.Block->Idle, 1U) + 1;
  return areAllIdle(T.SeenIdle);
}

inline void endWait(OwnState &T) { addTo(T.Block->Idle, EndedWait - 1); }

inline void stopSpinning(OwnState &T) {
  if (T.SpinsSince)
    endWait(T);
  T.SpinsSince = 0;
}

CUDASAN_COLD inline void reportDeadlock(OwnState &T, uint64_t Context) {
  const abi::Location *Own = T.Warp->Places[ownLane()];
  uint32_t Other = T.InShared.Thread;
#pragma nounroll
  for (uint32_t Thread = blockThreads(); Thread--;)
    if (const abi::Location *Place =
            loadFresh(warpOf(T, Thread).Places[Thread % WarpSize]);
        Place && Place != Own)
      Other = Thread;
  if (!T.Block->HasGivenUp)
    reportSync(T, abi::Fault::Deadlock, 0, Other, 0, Context);
}

// Returns whether nothing has happened since the last call.
inline bool isStuck(OwnState &T, uint64_t Context) {
  const uint32_t Idle = loadFresh(T.Block->Idle);
  const uint64_t Now = __nvvm_read_ptx_sreg_globaltimer();
  const bool IsAsBefore = Idle == T.SeenIdle && areAllIdle(Idle);
  T.SeenIdle = Idle;
  if (IsAsBefore && Now - T.SpinsSince <= DeadlockNanoseconds)
    return true;
  // The process may have been stopped, while the others had yet to go on.
  if (IsAsBefore)
    sleepNanoseconds(1'000'000);
  if (IsAsBefore && loadFresh(T.Block->Idle) == Idle)
    reportDeadlock(T, Context);
  T.SpinsSince = Now;
  return false;
}

inline void spin(OwnState &T, const abi::Location *Where, uint64_t Context) {
  if (!T.SpinsSince) {
    beginWait(T, Where);
    T.SpinsSince = __nvvm_read_ptx_sreg_globaltimer();
  }
  isStuck(T, Context);
}

// The hardware counts whole warps, and lets a barrier go that only waits for
// threads which have exited. So with either, the count here proves nothing.
inline void watchBarrier(OwnState &T, uint32_t Id, uint32_t Count, bool Waits,
                         const abi::Location *Where, uint64_t Context) {
  stopSpinning(T);
  T.Block->UsesTables = true;
  Count = Count ? Count : blockThreads();
  CUDASAN_GLOBAL uint32_t &Arrivals = T.Block->Arrivals[Id % NamedBarriers];
  const bool Completes = addTo(Arrivals, 1U) + 1 == Count;
  if (Completes) {
    addTo(Arrivals, -Count);
    __nvvm_membar_cta();
  }
  if (!Waits || !beginWait(T, Where) || loadFresh(Arrivals) == 0 ||
      loadFresh(T.Block->Exited) || blockThreads() % WarpSize)
    return;
  T.SpinsSince = __nvvm_read_ptx_sreg_globaltimer();
  while (isStuck(T, Context))
    sleepNanoseconds(100);
  T.SpinsSince = 0;
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_DEADLOCKS_H
