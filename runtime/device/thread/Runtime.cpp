// The entry points of cuda-race and cuda-sync; runtime/abi/Threads.h has their
// contracts. This is compiled to bitcode, for the modules that have a check.

#include "runtime/device/thread/Accesses.h"
#include "runtime/device/thread/Deadlocks.h"
#include "runtime/device/thread/Meetings.h"

using namespace cudasan::abi;
using namespace cudasan::device;

#define CUDASAN_HOOK __attribute__((noinline))

static OwnState &asOwn(ThreadState *State) { return *(OwnState *)State; }

// For a hook that uses the thread's clocks.
CUDASAN_INLINE static OwnState &own(ThreadState *State) {
  OwnState &T = asOwn(State);
  if (T.QuietBarriers) {
    if (T.QuietBarriers > 1)
      startEpoch(T, T.QuietBarriers - 1);
    T.QuietBarriers = 0;
  }
  return T;
}

// Threads that give a named barrier no count may meet others that give one.
static bool isNamed(uint32_t Id, uint32_t Count) { return Id || Count; }

static void giveUp(OwnState &T) {
  CUDASAN_GLOBAL uint32_t &HasGivenUp = T.Block->HasGivenUp;
  if (!HasGivenUp && !exchange(HasGivenUp, 1U))
    addTo(threadScratch().Counts.UnfollowedBlocks, 1ULL);
  __nvvm_membar_cta();
}

CUDASAN_HOOK inline void reachBarrier(ThreadState *State, uint32_t Id,
                                      uint32_t Count, uint32_t Use,
                                      const Location *Where, uint64_t Context) {
  OwnState &T = own(State);
  settleDoubt(T);
  if (isNamed(Id, Count)) {
    // It may pair with other threads' __syncthreads.
    if (Id == 0)
      giveUp(T);
    arriveAtNamed(T, Id);
  } else {
    endEpoch(T);
  }
  if (watchesForDeadlocks(T))
    watchBarrier(T, Id, Count, Use & Waits, Where, Context);
  if (isNamed(Id, Count) || !(Use & IsCompared) || !(T.Checks & ReportsSync))
    return;
  announce(T, {Wait::AtBarrier, T.Epoch}, Where);
  __nvvm_membar_cta();
  if (const uint32_t Place = Use & IsAligned ? hashPlace(Where, Context) : 0)
    requireSameBarrier(T, Place, Context);
  requireNoneAwaitsLane(T, Context);
}

CUDASAN_HOOK inline void leaveBarrier(ThreadState *State, uint32_t Id,
                                      uint32_t Count) {
  OwnState &T = own(State);
  if (watchesForDeadlocks(T))
    endWait(T);
  if (isNamed(Id, Count))
    return departFromNamed(T, Id);
  startEpoch(T, 1);
  T.QuietBarriers = !watchesForDeadlocks(T);
}

CUDASAN_HOOK inline void meetLanes(ThreadState *State, uint32_t Mask,
                                   uint32_t Operation, const Location *Where,
                                   uint64_t Context) {
  OwnState &T = own(State);
  settleDoubt(T);
  if (!(Mask >> ownLane() & 1)) {
    T.Warp->Places[ownLane()] = Where;
    return reportSync(T, Fault::InvalidWarpMask, Mask, T.InShared.Thread, Mask,
                      Context);
  }
  if (T.Checks & ReportsSync)
    if (const uint32_t Agreeing = findAgreeingLanes(Mask & T.Lanes, Operation);
        Agreeing != (Mask & T.Lanes))
      awaitLanes(T, Mask, Agreeing, Operation, Where, Context);
  if (Operation & OrdersMemory)
    syncLanes(T, Mask & T.Lanes);
}

extern "C" {

CUDASAN_INLINE uint32_t __cudasan_is_sampled() { return isCandidate(); }

CUDASAN_HOOK BoundsPair __cudasan_find_allocation(int64_t Address) {
  const ShadowEntry Entry =
      findEntry<CachedReader>(state().Shadow, Address).unwatched();
  return Entry.holds(Address, 1) ? BoundsPair{Entry.Begin, Entry.End}
                                 : BoundsPair{0, INT64_MAX};
}

CUDASAN_HOOK uint32_t __cudasan_begin_thread(
    ThreadState *State, uint32_t Checks, uint32_t KernelHash, uint64_t Context,
    const ListedObject *Shared, uint32_t Count) {
  if (!__nvvm_bar0_or(threadIndex() == 0 && openBlock(KernelHash)))
    return 0;
  OwnState &T = asOwn(State);
  // A memset would be done byte by byte.
  for (uint32_t I = 0; I < sizeof T / sizeof(BoundsPair); ++I)
    ((CUDASAN_LOCAL volatile BoundsPair *)&T)[I] = BoundsPair{0, 0};
  T.Checks = Checks;
  T.LaunchContext = Context;
  T.Variables = Shared;
  T.VariableCount = Count;
  joinBlock(T);
  __syncthreads();
  return 1;
}

CUDASAN_HOOK void __cudasan_end_thread(ThreadState *State) {
  OwnState &T = own(State);
  CUDASAN_GLOBAL BlockState &Block = *T.Block;
  if (T.HasSkipped)
    Block.IsAbridged = true;
  if (watchesForDeadlocks(T)) {
    stopSpinning(T);
    beginWait(T, nullptr);
  }
  __nvvm_membar_cta();
  if (addTo(Block.Exited, 1U) + 1 == blockThreads())
    closeBlock(Block);
}

CUDASAN_INLINE uint32_t __cudasan_records_iteration(ThreadState *State,
                                                    uint32_t Done,
                                                    uint32_t Weight) {
  return recordsIteration(asOwn(State), Done, Weight);
}

// Most often the whole warp is in step, which needs no call and few registers.
CUDASAN_HOOK void __cudasan_meet_lanes(ThreadState *State, uint32_t Mask,
                                       uint32_t Operation,
                                       const Location *Where,
                                       uint64_t Context) {
  OwnState &T = asOwn(State);
  const uint32_t Backlog = T.QuietBarriers | T.DoubtsFlag;
  if (!isWarpUniform(Mask, Operation, T.Clock, T.Stamp, Backlog) ||
      Mask != ~0U || Backlog)
    meetLanes(State, Mask, Operation, Where, Context);
  else if (Operation & OrdersMemory)
    tickWarpClock(T, ~0U);
}

static void meetWarpIf(bool Meets, ThreadState *State, const AccessSite *Site,
                       uint64_t Context) {
  if (Meets)
    __cudasan_meet_lanes(State, ~0U,
                         uint8_t(WarpOperation::Sync) | OrdersMemory,
                         Site->Where.get(), Context);
}

CUDASAN_HOOK void __cudasan_note_read(ThreadState *State, int64_t Address,
                                      uint32_t Size, uint32_t Kind,
                                      const AccessSite *Site,
                                      uint64_t Context) {
  OwnState &T = own(State);
  meetWarpIf(Kind & MeetsBefore, State, Site, Context);
  note<false>(T,
              {Address, Size, AccessKind(Kind & KindMask), Site, Context, Kind},
              nullptr);
  if (Kind & Observes)
    observe(T, Address, Kind & Polls);
  meetWarpIf(Kind & MeetsAfter, State, Site, Context);
}

CUDASAN_HOOK uint32_t __cudasan_try_note_read(ThreadState *State,
                                              int64_t Address,
                                              const AccessSite *Site) {
  const NotedAccess A = {Address, sizeof(uint32_t), AccessKind::Plain, Site, 0};
  // A read gives the next barrier nothing to pass on.
  OwnState &T = asOwn(State);
  return T.QuietBarriers <= 1 &&
         Cell<true>(T, A, Address, Word).read</*MayCall=*/false>();
}

CUDASAN_HOOK void __cudasan_note_write(ThreadState *State, int64_t Address,
                                       uint32_t Size, uint32_t Kind,
                                       const AccessSite *Site, uint64_t Context,
                                       const uint8_t *Bytes) {
  meetWarpIf(Kind & MeetsBefore, State, Site, Context);
  note<true>(own(State),
             {Address, Size, AccessKind(Kind & KindMask), Site, Context, Kind},
             Bytes);
  meetWarpIf(Kind & MeetsAfter, State, Site, Context);
}

CUDASAN_HOOK void __cudasan_note_bulk_write(ThreadState *State, int64_t Address,
                                            uint32_t Size, int64_t Mbarrier,
                                            const AccessSite *Site,
                                            uint64_t Context) {
  OwnState &T = own(State);
  if (const uint32_t Index = findMbarrier(T, Mbarrier);
      Index < FollowedMbarriers)
    noteOffloaded<true>(T, {Address, Size, AccessKind::Offloaded, Site, Context,
                            0, Index % MbarrierEngines,
                            currentPhase(T, Index, Mbarrier)});
}

CUDASAN_HOOK void __cudasan_note_queued_read(ThreadState *State,
                                             int64_t Address, uint32_t Size,
                                             int64_t Queue,
                                             const AccessSite *Site,
                                             uint64_t Context) {
  OwnState &T = own(State);
  if (WorkQueue(Queue) == WorkQueue::BulkCopies ||
      T.InShared.Thread % (4 * WarpSize) == 0)
    noteOffloaded<false>(T, {Address, Size, AccessKind::Offloaded, Site,
                             Context, 0, engineOf(T, WorkQueue(Queue)),
                             T.WorkGroups[Queue]});
}

CUDASAN_HOOK void __cudasan_give_up(ThreadState *State) { giveUp(own(State)); }

// In the iterations that are skipped, a barrier is only counted.
CUDASAN_INLINE void __cudasan_reach_barrier(ThreadState *State, uint32_t Id,
                                            uint32_t Count, uint32_t Use,
                                            const Location *Where,
                                            uint64_t Context) {
  OwnState &T = asOwn(State);
  if (!isNamed(Id, Count) && (Use & (Waits | IsCompared)) == Waits &&
      T.QuietBarriers)
    ++T.QuietBarriers;
  else
    reachBarrier(State, Id, Count, Use, Where, Context);
}

CUDASAN_INLINE void __cudasan_leave_barrier(ThreadState *State, uint32_t Id,
                                            uint32_t Count) {
  if (!asOwn(State).QuietBarriers)
    leaveBarrier(State, Id, Count);
}

CUDASAN_HOOK void __cudasan_fence(ThreadState *State, uint32_t Ordering) {
  fence(own(State), reachOf(Ordering));
}

CUDASAN_HOOK void __cudasan_release(ThreadState *State, int64_t Address,
                                    uint32_t Ordering, uint32_t Value) {
  release(own(State), Address, Ordering, Value);
}

CUDASAN_HOOK void __cudasan_acquire(ThreadState *State, int64_t Address,
                                    uint32_t Ordering, uint32_t Value) {
  acquire(own(State), Address, Ordering, Value);
}

CUDASAN_HOOK void __cudasan_arrive(ThreadState *State, int64_t Address) {
  OwnState &T = own(State);
  settleDoubt(T);
  stopSpinning(T);
  arriveAtMbarrier(T, Address);
}

CUDASAN_HOOK void __cudasan_depart(ThreadState *State, int64_t Address,
                                   int32_t Parity) {
  OwnState &T = own(State);
  stopSpinning(T);
  if (T.Checks & ReportsRaces)
    departFromMbarrier(T, Address, Parity);
}

CUDASAN_HOOK void __cudasan_spin(ThreadState *State, const Location *Where,
                                 uint64_t Context) {
  if (watchesForDeadlocks(own(State)))
    spin(own(State), Where, Context);
}

CUDASAN_HOOK void __cudasan_await_phase(ThreadState *State, int64_t Address,
                                        uint32_t Parity, const Location *Where,
                                        uint64_t Context) {
  if (watchesForDeadlocks(own(State)) && isOnChipOrLocal(Address))
    while (!hasCompleted(Address, Parity)) {
      spin(own(State), Where, Context);
      sleepNanoseconds(100);
    }
}

// One thread acts for its block, between two barriers of the block.
CUDASAN_HOOK void __cudasan_arrive_in_grid(ThreadState *State) {
  OwnState &T = own(State);
  fence(T, Reach::Grid);
  publishInGrid(T, flagOfLaunch(T, BarrierFlags + ++T.Block->GridBarriers % 2));
  __nvvm_membar_gl();
}

CUDASAN_HOOK void __cudasan_depart_in_grid(ThreadState *State) {
  OwnState &T = own(State);
  __nvvm_membar_cta();
  joinFlag(T, T.Warp->Has.Known,
           flagOfLaunch(T, BarrierFlags + T.Block->GridBarriers % 2));
  catchUp(T);
}

CUDASAN_HOOK void __cudasan_commit_copies(ThreadState *State) {
  OwnState &T = own(State);
  T.CopyGroups = least(T.CopyGroups + 1, 2 * MaxCopyGroup);
}

CUDASAN_HOOK void __cudasan_await_copies(ThreadState *State, int32_t Groups) {
  if (Groups < 0)
    __cudasan_commit_copies(State);
  awaitCopies(own(State), greatest(Groups, 0));
}

CUDASAN_HOOK void __cudasan_commit_work(ThreadState *State, uint32_t Queue) {
  ++own(State).WorkGroups[Queue];
}

CUDASAN_HOOK void __cudasan_await_work(ThreadState *State, uint32_t Queue,
                                       int32_t Groups) {
  OwnState &T = own(State);
  learnFinished(T, engineOf(T, WorkQueue(Queue)),
                greatest<int32_t>(T.WorkGroups[Queue] - Groups, 0));
  catchUp(T);
}

} // extern "C"
