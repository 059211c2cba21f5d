// What cuda-race and cuda-sync share between the pass, the device and the host.
//
// A checked block runs a second copy of each function, which calls the entry
// points below. docs/internals.md describes the method.

#ifndef CUDASAN_ABI_THREADS_H
#define CUDASAN_ABI_THREADS_H

#include "runtime/abi/Descriptors.h"
#include "runtime/abi/Version.h"

namespace cudasan::abi {

// A launch of no more blocks is checked in full.
constexpr uint32_t SmallLaunchBlocks = 256;

enum class AccessKind : uint8_t {
  Plain,
  Volatile,
  Atomic,
  // The write of a cp.async, which lasts until its thread waits for it.
  Async,
};

// Lanes that meet must agree on it.
enum class WarpOperation : uint8_t { Sync = 1, Shuffle, Vote, Match, Reduce };

// Added to a WarpOperation that orders memory.
constexpr uint32_t OrdersMemory = 0x40;

enum ThreadCheck : uint8_t {
  ReportsRaces = 1,
  RecoversFromRaces = 2,
  ReportsSync = 4,
};

struct ThreadCounts {
  uint64_t LaunchedBlocks;
  uint64_t CheckedBlocks;
  // Of the checked ones: those whose synchronization could not be followed.
  uint64_t UnfollowedBlocks;
};

// The device's state starts with its ThreadCounts, and is zero at first.
constexpr uint64_t ThreadScratchBytes = uint64_t(116) << 20;

struct ThreadsState {
  ThreadCounts *Scratch;
  // A large launch has one block in this many checked.
  uint32_t SamplePeriod;
  uint32_t ReportsSameValues;
};

// A thread keeps its state on its kernel's stack.
constexpr uint32_t ThreadStateBytes = 160;

// Defined by a module with either check.
constexpr char ChecksThreadsName[] = CUDASAN_SYMBOL_NAME(checks_threads);

// uint32_t (): whether this block is among those to check.
constexpr char IsSampledName[] = "__cudasan_is_sampled";
// BoundsPair (int64_t Address): its allocation, or all memory if it has none.
constexpr char FindAllocationName[] = "__cudasan_find_allocation";

// The rest take the address of the thread's state first. A Context of zero
// stands for the kernel's own.
//
// uint32_t (uint32_t Checks, uint64_t Context, const ListedObject *Shared,
//           uint32_t Count): every thread of the block calls it. Returns 0, to
// all of them, if the block cannot be checked.
constexpr char BeginThreadName[] = "__cudasan_begin_thread";
// void ()
constexpr char EndThreadName[] = "__cudasan_end_thread";

// void (int64_t Address, uint32_t Size, AccessKind, const AccessSite *,
//       uint64_t Context): for a read or an atomic.
constexpr char NoteReadName[] = "__cudasan_note_read";
// uint32_t (int64_t Address, const AccessSite *): the same for a plain read of
// an aligned word of shared memory. It calls nothing, and so saves no
// registers. If it returns 0, the other must follow.
constexpr char TryNoteReadName[] = "__cudasan_try_note_read";
// void (as for NoteReadName, then const void *Bytes): Bytes are those written.
constexpr char NoteWriteName[] = "__cudasan_note_write";

// void (uint32_t Id, uint32_t Count, uint32_t IsAligned, const Location *,
//       uint64_t Context): Count is zero for the whole block. The threads at
// aligned barriers must all be at one place, if they give one.
constexpr char ReachBarrierName[] = "__cudasan_reach_barrier";
// void (uint32_t Id, uint32_t Count): after a barrier that waits.
constexpr char LeaveBarrierName[] = "__cudasan_leave_barrier";
// void (uint32_t Mask, WarpOperation, const Location *, uint64_t Context)
constexpr char MeetLanesName[] = "__cudasan_meet_lanes";

// void (int64_t Address): before a write that another thread may wait for.
// Address is zero if it is unknown.
constexpr char ReleaseName[] = "__cudasan_release";
// void (): after a read that may have seen any such write.
constexpr char AcquireName[] = "__cudasan_acquire";
// void (int64_t Address): before an arrival at an mbarrier, and after a wait
// with that arrival's token has succeeded.
constexpr char ArriveName[] = "__cudasan_arrive";
constexpr char DepartName[] = "__cudasan_depart";
// void (): the same for a cooperative grid's barrier.
constexpr char ArriveInGridName[] = "__cudasan_arrive_in_grid";
constexpr char DepartInGridName[] = "__cudasan_depart_in_grid";

// void (): ends a group of cp.async copies.
constexpr char CommitCopiesName[] = "__cudasan_commit_copies";
// void (int32_t Groups): all but the last Groups have landed. At -1, so have
// the copies that are in no group yet.
constexpr char AwaitCopiesName[] = "__cudasan_await_copies";

// void (): before code that may synchronize in a way that is not seen.
constexpr char GiveUpName[] = "__cudasan_give_up";

} // namespace cudasan::abi

#endif // CUDASAN_ABI_THREADS_H
