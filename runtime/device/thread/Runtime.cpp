// The entry points of cuda-race and cuda-sync; runtime/abi/Threads.h has their
// contracts. This is compiled to bitcode, for the modules that have a check.

#include "runtime/device/thread/Accesses.h"
#include "runtime/device/thread/Meetings.h"

using namespace cudasan::abi;
using namespace cudasan::device;

#define CUDASAN_HOOK __attribute__((noinline))

static OwnState &own(ThreadState *State) { return *(OwnState *)State; }

// Threads that give a named barrier no count may meet others that give one.
static bool isNamed(uint32_t Id, uint32_t Count) { return Id || Count; }

static void releaseWidely(OwnState &T) {
  releaseToGrid(T);
  __nvvm_membar_gl();
  releaseTo(T, T.Block->Loose);
}

extern "C" {

CUDASAN_INLINE uint32_t __cudasan_is_sampled() { return isSampled(); }

CUDASAN_HOOK BoundsPair __cudasan_find_allocation(int64_t Address) {
  const ShadowEntry Entry =
      findEntry<CachedReader>(state().Shadow, Address).unwatched();
  return Entry.holds(Address, 1) ? BoundsPair{Entry.Begin, Entry.End}
                                 : BoundsPair{0, INT64_MAX};
}

CUDASAN_HOOK uint32_t __cudasan_begin_thread(ThreadState *State,
                                             uint32_t Checks, uint64_t Context,
                                             const ListedObject *Shared,
                                             uint32_t Count) {
  if (!__nvvm_bar0_or(threadIndex() == 0 && openBlock()))
    return 0;
  OwnState &T = own(State);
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
  CUDASAN_GLOBAL BlockState &Block = *own(State).Block;
  __nvvm_membar_cta();
  if (addTo(Block.Exited, 1U) + 1 == blockThreads())
    closeBlock(Block);
}

CUDASAN_HOOK void __cudasan_note_read(ThreadState *State, int64_t Address,
                                      uint32_t Size, uint32_t Kind,
                                      const AccessSite *Site,
                                      uint64_t Context) {
  note<false>(own(State), {Address, Size, AccessKind(Kind), Site, Context},
              nullptr);
}

CUDASAN_HOOK uint32_t __cudasan_try_note_read(ThreadState *State,
                                              int64_t Address,
                                              const AccessSite *Site) {
  const NotedAccess A = {Address, sizeof(uint32_t), AccessKind::Plain, Site, 0};
  return Cell<true>(own(State), A, Address, Word).read</*MayCall=*/false>();
}

CUDASAN_HOOK void __cudasan_note_write(ThreadState *State, int64_t Address,
                                       uint32_t Size, uint32_t Kind,
                                       const AccessSite *Site, uint64_t Context,
                                       const uint8_t *Bytes) {
  note<true>(own(State), {Address, Size, AccessKind(Kind), Site, Context},
             Bytes);
}

CUDASAN_HOOK void __cudasan_give_up(ThreadState *State) {
  CUDASAN_GLOBAL uint32_t &HasGivenUp = own(State).Block->HasGivenUp;
  if (!HasGivenUp && !exchange(HasGivenUp, 1U))
    addTo(threadScratch().Counts.UnfollowedBlocks, 1ULL);
  __nvvm_membar_cta();
}

CUDASAN_HOOK void __cudasan_reach_barrier(ThreadState *State, uint32_t Id,
                                          uint32_t Count, uint32_t IsAligned,
                                          const Location *Where,
                                          uint64_t Context) {
  OwnState &T = own(State);
  if (isNamed(Id, Count)) {
    // It may pair with other threads' __syncthreads.
    if (Id == 0)
      __cudasan_give_up(State);
    T.NamedPhase = arriveAt(T, T.Block->Channels[Id % NamedBarriers]);
    return;
  }
  raise(T.Block->Settled[T.Epoch % 2], T.Stamp);
  if (!Where || !(T.Checks & ReportsSync))
    return;
  announce(T, {Wait::AtBarrier, T.Epoch}, Where);
  __nvvm_membar_cta();
  if (const uint32_t Place = IsAligned ? hashPlace(Where, Context) : 0)
    requireSameBarrier(T, Place, Context);
  requireNoneAwaitsLane(T, Context);
}

CUDASAN_HOOK void __cudasan_leave_barrier(ThreadState *State, uint32_t Id,
                                          uint32_t Count) {
  OwnState &T = own(State);
  if (isNamed(Id, Count))
    departFrom(T, T.Block->Channels[Id % NamedBarriers], T.NamedPhase);
  else
    startEpoch(T);
}

CUDASAN_HOOK void __cudasan_meet_lanes(ThreadState *State, uint32_t Mask,
                                       uint32_t Operation,
                                       const Location *Where,
                                       uint64_t Context) {
  OwnState &T = own(State);
  if (!(Mask >> ownLane() & 1)) {
    T.Warp->Places[ownLane()] = Where;
    return reportSync(T, Fault::InvalidWarpMask, Mask, T.InShared.Thread, Mask,
                      Context);
  }
  if ((T.Checks & ReportsSync) && !areLanesTogether(Mask & T.Lanes, Operation))
    awaitLanes(T, Mask, Operation, Where, Context);
  if (Operation & OrdersMemory)
    syncLanes(T, Mask & T.Lanes);
}

CUDASAN_HOOK void __cudasan_release(ThreadState *State, int64_t Address) {
  OwnState &T = own(State);
  if (isOnChipOrLocal(Address))
    releaseTo(T, T.Block->Loose);
  else
    releaseWidely(T);
}

CUDASAN_HOOK void __cudasan_acquire(ThreadState *State) {
  acquireAll(own(State));
}

CUDASAN_HOOK void __cudasan_arrive(ThreadState *State, int64_t Address) {
  OwnState &T = own(State);
  const uint32_t Index =
      isOnChipOrLocal(Address) ? findMbarrier(T, Address) : FollowedMbarriers;
  if (Index == FollowedMbarriers)
    return __cudasan_release(State, Address);
  T.MbarrierPhases[Index] =
      arriveAt(T, T.Block->Channels[NamedBarriers + Index]);
  T.OpenMbarriers |= 1U << Index;
}

CUDASAN_HOOK void __cudasan_depart(ThreadState *State, int64_t Address) {
  OwnState &T = own(State);
  const uint32_t Index = findMbarrier(T, Address);
  if (!(T.OpenMbarriers >> Index & 1))
    return __cudasan_acquire(State);
  T.OpenMbarriers &= ~(1U << Index);
  // Another block of the cluster may have arrived.
  acquireFromGrid(T, threadScratch().GridClock);
  acquireFrom(T, T.Block->Loose);
  departFrom(T, T.Block->Channels[NamedBarriers + Index],
             T.MbarrierPhases[Index]);
}

// One thread acts for its block, between two barriers of the block.
CUDASAN_HOOK void __cudasan_arrive_in_grid(ThreadState *State) {
  OwnState &T = own(State);
  raise(threadScratch().GridBarriers[++T.Block->GridBarriers % 2],
        releaseToGrid(T));
  __nvvm_membar_gl();
}

CUDASAN_HOOK void __cudasan_depart_in_grid(ThreadState *State) {
  OwnState &T = own(State);
  __nvvm_membar_cta();
  acquireFromGrid(T, threadScratch().GridBarriers[T.Block->GridBarriers % 2]);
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

} // extern "C"
