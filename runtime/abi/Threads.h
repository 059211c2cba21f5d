// What cuda-race and cuda-sync share between the pass, the device and the host.
//
// A checked block runs a second copy of each function, which calls the entry
// points below. docs/internals.md describes the method.

#ifndef CUDASAN_ABI_THREADS_H
#define CUDASAN_ABI_THREADS_H

#include "runtime/abi/Descriptors.h"
#include "runtime/abi/Version.h"

namespace cudasan::abi {

enum class AccessKind : uint8_t {
  Plain,
  Volatile,
  Atomic,
  // The write of a cp.async, which lasts until its thread waits for it.
  Async,
  // A plain read whose value leads to an atomic on the same array.
  Guard,
  // A plain access with a cache operator, from which old code builds flags.
  Hinted,
  // An atomic whose scope is its block.
  BlockAtomic,
  // Of a bulk or tensor copy or a wgmma, which last until they are waited for.
  Offloaded,
};

// Added to an AccessKind.
enum AccessUse : uint8_t {
  KindMask = 7,
  // The thread may act on what it finds, so the word may be a flag.
  Observes = 8,
  // It may wait for the word to change. Such an access is not recorded.
  Polls = 16,
  // The whole warp calls the hook, and its lanes meet on this side of it.
  MeetsBefore = 32,
  MeetsAfter = 64,
  // The address stands for the same place in the owner's shared memory.
  IsMapped = 128,
};
// Above those bits, a function that has such accesses gives each access its
// owner: a number from 1 for each block of the launch.
constexpr uint32_t OwnerShift = 8;

// Of a fence, or of an access to a flag.
enum Ordering : uint8_t {
  // The scope is wider than the block.
  IsWide = 1,
  // The access has a release or an acquire of its own.
  IsFenced = 2,
  // A read that may wait for the flag, or a write that is part of such a wait.
  IsPoll = 4,
  // A compare-and-swap that has found Value, or a write of Value.
  HasValue = 8,
};

// What ends an Offloaded access, if no mbarrier does.
enum class WorkQueue : uint8_t { BulkCopies, MatrixProducts };

// Why two accesses are unordered, in Party::Mask.
enum class RaceCause : uint8_t { Unknown, NoAcquireFence };

// Lanes that meet must agree on it.
enum class WarpOperation : uint8_t { Sync = 1, Shuffle, Vote, Match, Reduce };

// Added to a WarpOperation that orders memory.
constexpr uint32_t OrdersMemory = 0x40;

enum ThreadCheck : uint8_t {
  ReportsRaces = 1,
  RecoversFromRaces = 2,
  ReportsSync = 4,
  // The kernel has a named barrier or an mbarrier.
  MayDeadlock = 8,
  HasClusters = 16,
};

struct ThreadCounts {
  uint64_t LaunchedBlocks;
  uint64_t CheckedBlocks;
  // Of the checked ones: those whose synchronization could not be followed.
  uint64_t UnfollowedBlocks;
  // And those that left out iterations of a long loop.
  uint64_t AbridgedBlocks;
};

// The device's state starts with its ThreadCounts, and is zero at first.
constexpr uint64_t ThreadScratchBytes = uint64_t(160) << 20;

struct ThreadsState {
  ThreadCounts *Scratch;
  // A large launch has at most one block in this many checked. At 1, nothing is
  // left out.
  uint32_t SamplePeriod;
  uint16_t ReportsSameValues;
  uint16_t IsStrict;
};

// A thread keeps its state on its kernel's stack.
constexpr uint32_t ThreadStateBytes = 176;

// Defined by a module with either check.
constexpr char ChecksThreadsName[] = CUDASAN_SYMBOL_NAME(checks_threads);

// uint32_t (): whether this block may be among those to check.
constexpr char IsSampledName[] = "__cudasan_is_sampled";
// BoundsPair (int64_t Address): its allocation, or all memory if it has none.
constexpr char FindAllocationName[] = "__cudasan_find_allocation";

// The rest take the address of the thread's state first. A Context of zero
// stands for the kernel's own.
//
// uint32_t (uint32_t Checks, uint32_t KernelHash, uint64_t Context,
//           const ListedObject *Shared, uint32_t Count): every thread of the
// block calls it. Returns 0, to all of them, if the block is not checked.
constexpr char BeginThreadName[] = "__cudasan_begin_thread";
// void ()
constexpr char EndThreadName[] = "__cudasan_end_thread";

// uint32_t (uint32_t Done, uint32_t Weight): whether to record an iteration of
// a loop. It has Weight hooks, and the earlier iterations have had Done.
constexpr char RecordsIterationName[] = "__cudasan_records_iteration";

// void (int64_t Address, uint32_t Size, AccessKind, const AccessSite *,
//       uint64_t Context): for a read or an atomic.
constexpr char NoteReadName[] = "__cudasan_note_read";
// uint32_t (int64_t Address, const AccessSite *): the same for a plain read of
// an aligned word of shared memory. It calls nothing, and so saves no
// registers. If it returns 0, the other must follow.
constexpr char TryNoteReadName[] = "__cudasan_try_note_read";
// void (as for NoteReadName, then const void *Bytes): Bytes are those written.
constexpr char NoteWriteName[] = "__cudasan_note_write";
// void (int64_t Address, uint32_t Size, int64_t Mbarrier, const AccessSite *,
//       uint64_t Context): for a write to shared memory that an mbarrier ends.
constexpr char NoteBulkWriteName[] = "__cudasan_note_bulk_write";
// void (the same, with a WorkQueue for the mbarrier): for a read.
constexpr char NoteQueuedReadName[] = "__cudasan_note_queued_read";

// How a thread comes to a barrier.
enum BarrierUse : uint8_t {
  Waits = 1,
  // Compare it with the other threads' waits.
  IsCompared = 2,
  // The threads at aligned barriers must all be at one place.
  IsAligned = 4,
};
// void (uint32_t Id, uint32_t Count, BarrierUse, const Location *,
//       uint64_t Context): Count is zero for the whole block.
constexpr char ReachBarrierName[] = "__cudasan_reach_barrier";
// void (uint32_t Id, uint32_t Count): after a barrier that waits.
constexpr char LeaveBarrierName[] = "__cudasan_leave_barrier";
// void (uint32_t Mask, WarpOperation, const Location *, uint64_t Context)
constexpr char MeetLanesName[] = "__cudasan_meet_lanes";

// void (Ordering): before a fence.
constexpr char FenceName[] = "__cudasan_fence";
// void (int64_t Address, Ordering, uint32_t Value): before a write that another
// thread may wait for, and after a read that may have seen such a write.
// Address is zero if it is unknown.
constexpr char ReleaseName[] = "__cudasan_release";
constexpr char AcquireName[] = "__cudasan_acquire";
// void (int64_t Address): before an arrival at an mbarrier.
constexpr char ArriveName[] = "__cudasan_arrive";
// void (int64_t Address, int32_t Parity): after a wait there that may have
// succeeded. Parity is negative unless the phase of that parity has ended.
constexpr char DepartName[] = "__cudasan_depart";
// void (): the same for a cooperative grid's barrier.
constexpr char ArriveInGridName[] = "__cudasan_arrive_in_grid";
constexpr char DepartInGridName[] = "__cudasan_depart_in_grid";

// void (const Location *, uint64_t Context): after a wait at an mbarrier has
// failed, in a loop that does nothing else.
constexpr char SpinName[] = "__cudasan_spin";
// void (int64_t Address, uint32_t Parity, then as for SpinName): before an asm
// statement that is such a loop. It does the waiting.
constexpr char AwaitPhaseName[] = "__cudasan_await_phase";

// void (): ends a group of cp.async copies.
constexpr char CommitCopiesName[] = "__cudasan_commit_copies";
// void (int32_t Groups): all but the last Groups have landed. At -1, so have
// the copies that are in no group yet.
constexpr char AwaitCopiesName[] = "__cudasan_await_copies";
// The same two for a WorkQueue, which they take first.
constexpr char CommitWorkName[] = "__cudasan_commit_work";
constexpr char AwaitWorkName[] = "__cudasan_await_work";

// void (): before code that may synchronize in a way that is not seen.
constexpr char GiveUpName[] = "__cudasan_give_up";

} // namespace cudasan::abi

#endif // CUDASAN_ABI_THREADS_H
