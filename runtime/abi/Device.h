// The state that the device and host runtimes share, and the device runtime's
// entry points.

#ifndef CUDASAN_ABI_DEVICE_H
#define CUDASAN_ABI_DEVICE_H

#include "runtime/abi/Contents.h"
#include "runtime/abi/Dumps.h"
#include "runtime/abi/Heap.h"
#include "runtime/abi/Regions.h"
#include "runtime/abi/Streams.h"
#include "runtime/abi/TensorMaps.h"
#include "runtime/abi/Textures.h"
#include "runtime/abi/Threads.h"
#include "runtime/abi/Version.h"

namespace cudasan::abi {

enum class Fault : uint32_t {
  None,
  // Outside the compile-time object that the record describes.
  ObjectOverflow,
  AllocationOverflow,
  UseAfterFree,
  Misaligned,
  // At an address that the device cannot reach.
  Unmapped,
  UseAfterScope,
  // Of a call to free.
  DoubleFree,
  InvalidFree,
  // No fault, but the first access of a launch to memory that the host watches.
  Watched,
  // The frames of the access are those of the value's use.
  UninitializedRead,
  // These have a second party.
  SharedRace,
  GlobalRace,
  BarrierDivergence,
  InvalidWarpMask,
  Deadlock,
  // By the permissions of a region.
  Forbidden,
  // No fault yet: from an allocation's start, an access has reached another
  // live one. The host answers Suppressed if that is legal.
  Crossing,
  // Size is the stack that the recursion has taken.
  StackOverflow,
  // Address is the object's key.
  DeadTexture,
};

// No device maps its first page.
constexpr uint64_t NullPageSize = 4096;

struct RecordedFrame {
  uint32_t Line;
  uint16_t Column;
  uint8_t IsUserCode;
  uint8_t IgnoredChecks;
};

constexpr uint32_t MaxRecordedFrames = 64;
constexpr uint32_t MaxHeapFrames = 8;
constexpr uint32_t MaxReadFrames = 32;
constexpr uint32_t RecordFrameCount =
    MaxRecordedFrames + 2 * MaxHeapFrames + 2 * MaxReadFrames;

// A thread's part in a race, or in a barrier or a warp operation.
struct Party {
  // Linear indices.
  uint32_t Thread;
  uint32_t Block;
  // Zero if it was known only at run time.
  uint32_t Size;
  // Zero at a barrier. In a race, it is a RaceCause.
  uint32_t Mask;
  AccessType Type;
  AccessKind Kind;
};

// A failed access. It holds its own text, because a fault can leave device
// memory unreadable.
struct FaultRecord {
  Fault Kind;
  AccessType Type;
  uint8_t Alignment;
  ObjectKind Object;
  uint64_t Address;
  uint64_t Size;
  uint64_t Origin;
  int64_t ObjectBegin;
  int64_t ObjectEnd;
  // The last context of the call chain: a launch digest, or zero.
  uint64_t Launch;
  uint32_t HasAddress;
  // The number of the watch, or of the site at which the thread recovered.
  uint32_t Index;
  uint32_t Thread[3];
  uint32_t Block[3];
  uint32_t BlockSize[3];
  uint32_t GridSize[3];
  // For an uninitialized read: of its object or allocation, or 0 if unknown.
  uint64_t UnwrittenBytes;
  uint32_t IsEstimate;
  // The offset in that read of the bytes at fault.
  uint32_t FirstUnwritten;
  // For a crossing: the allocation that it has reached.
  int64_t TargetBegin;
  int64_t TargetEnd;
  // Of Own, only Mask and Kind are set.
  Party Own;
  Party Other;
  // If this is set, the access is a row of a copy at these coordinates.
  uint32_t IsTensorCopy;
  int32_t Coordinates[MaxTensorRank];
  uint32_t MapWords[TensorMapWords];
  // The frames of the access, then those of a heap block's malloc and free,
  // then those of an uninitialized read or the other party. If the read's
  // record was overwritten, it has no frames and Size is zero.
  uint32_t FrameCount;
  uint32_t AllocationFrameCount;
  uint32_t FreeFrameCount;
  uint32_t ReadFrameCount;
  RecordedFrame Frames[RecordFrameCount];
  // Terminated strings: the object's name, then each frame's function, file and
  // source line.
  char Text[(1 + 3 * RecordFrameCount) * (MaxTextLength + 1)];
};

enum class MailboxState : uint32_t {
  Idle,
  // A thread is touching unknown memory. If the device faults now, the record
  // says where.
  Probing,
  Failed,
  // The thread has gone on. The host takes the record, and sets Idle again.
  Posted,
  // The host's answer to Failed, if the thread may go on. It sets Idle again.
  Suppressed,
  // Its answer if the thread is to stop, for a debugger or for a core dump.
  Stop,
};

// In host memory that the device maps, so that it outlives a fault.
struct Mailbox {
  MailboxState State;
  uint32_t SawUntrackedMemory;
  FaultRecord Record;
};

// Asks for a record of one launch's first access to an allocation.
struct Watch {
  uint32_t LaunchDigest;
  uint32_t IsArmed;
};

constexpr uint32_t WatchCount = 256;
constexpr uint32_t MaxRecoveredSites = 1024;

// In device memory. The host writes the fields from Watches to RecursionLimit,
// and may clear what comes before them.
struct Scratch {
  static constexpr uint32_t ProbedPageSlots = 1U << 16;
  static constexpr uint32_t SuppressedSlots = 1U << 14;

  uint32_t MailboxLock;
  uint32_t RecoveredSiteCount;
  const Location *RecoveredSites[MaxRecoveredSites];
  uint64_t RecoveredThreads[MaxRecoveredSites];
  // A hash set of the faults that the host has let pass, and of its answers
  // about crossings.
  uint64_t SuppressedFaults[SuppressedSlots];
  Watch Watches[WatchCount];
  DeadTextures Textures;
  HeapTable Heap;
  // The stack that a thread's recursion may take, or zero if that is unknown.
  uint64_t RecursionLimit;
  HeapQuarantine Quarantine;
  RegionViews Regions;
  // Numbers, plus one, of untracked pages that the device was able to read.
  uint64_t ProbedPages[ProbedPageSlots];
};

// The host fills in each module's copy before the module's first launch.
struct ModuleState {
  ShadowRoot Shadow;
  Scratch *DeviceScratch;
  Mailbox *HostMailbox;
  ContentsState Contents;
  ThreadsState Threads;
  DumpsState Dumps;
  // See <cudasan/tool.h>.
  void *ToolState;
  // The host may answer Stop, so even a check that recovers waits.
  uint32_t MayStop;
  // The TensorModes whose maps the device runtime can read.
  uint32_t TensorModes;
};

constexpr char ModuleStateName[] = CUDASAN_SYMBOL_NAME(state);
// Defined by a module whose stack depth ptxas cannot work out.
constexpr char UnboundedStackName[] = CUDASAN_SYMBOL_NAME(unbounded_stack);
// Defined as well if one of its functions may call itself.
constexpr char RecursesName[] = CUDASAN_SYMBOL_NAME(recurses);
// Defined by a module that calls MallocName or AlignedMallocName.
constexpr char UsesHeapName[] = CUDASAN_SYMBOL_NAME(uses_heap);
// Defined by a module that copies through a tensor map.
constexpr char UsesTensorMapsName[] = CUDASAN_SYMBOL_NAME(uses_tensor_maps);
// Defined by a module that uses a texture or a surface.
constexpr char UsesTexturesName[] = CUDASAN_SYMBOL_NAME(uses_textures);
// Defined by a module that ptxas is to assemble without -cloning=no.
constexpr char WantsClonesName[] = CUDASAN_SYMBOL_NAME(wants_clones);
// Defined for each kernel that the pass has seen. A device link can put another
// compiler's kernels in the same module.
constexpr char CheckedPrefix[] = CUDASAN_SYMBOL_NAME(checked_);
// Defined for each kernel that may wait for a flag in memory.
constexpr char PollsPrefix[] = CUDASAN_SYMBOL_NAME(polls_);
// See KernelStores. A kernel without one leaves no marks.
constexpr char KernelStoresPrefix[] = CUDASAN_SYMBOL_NAME(stores_);
// A uint32_t for each kernel that has a check turned off in all of its code:
// the CheckBits that it still has.
constexpr char RemainingChecksPrefix[] = CUDASAN_SYMBOL_NAME(checks_left_);

// The pass defines these two: the module's variables as ListedObjects, and
// their number.
constexpr char VariablesName[] = "__cudasan_variables";
constexpr char VariableCountName[] = "__cudasan_variable_count";

// A uint32_t that it also defines. If it is not zero, each call that can report
// is followed by one to IsAskedToStopName, a uint32_t (), and the caller stops
// the thread. Otherwise the runtime does.
constexpr char StopsInCallersName[] = "__cudasan_stops_in_callers";
constexpr char IsAskedToStopName[] = "__cudasan_is_asked_to_stop";

// Two words, Begin and End, that are passed in registers.
using BoundsPair = int64_t __attribute__((vector_size(16)));

// BoundsPair (uint64_t Root): reads the shadow table.
constexpr char FindBoundsName[] = "__cudasan_find_bounds";
// BoundsPair (uint64_t Root, BoundsPair Found, uint64_t Context): looks further
// if the table's answer was of no use.
constexpr char RefineBoundsName[] = "__cudasan_refine_bounds";
// void (int64_t Address, uint64_t Size, const AccessSite *, uint64_t Origin,
//       int64_t Begin, int64_t End, uint64_t Context): decides on a run of
// accesses that failed their fast check, and returns only if all are legal.
constexpr char CheckName[] = "__cudasan_check";
// uint32_t (the same): decides on one access. If it is illegal, reports it and
// returns 0, and the caller skips it.
constexpr char CheckAndRecoverName[] = "__cudasan_check_and_recover";
// void (Frame *, const Location *): at the start of a recursive function.
// Reports if the stack has no room for one more call.
constexpr char EnterRecursionName[] = "__cudasan_enter_recursion";

// void *(uint64_t Size, const Location *): stands in for malloc.
constexpr char MallocName[] = "__cudasan_malloc";
// void *(uint64_t Size, uint64_t Alignment, const Location *): stands in for
// __nv_aligned_device_malloc.
constexpr char AlignedMallocName[] = "__cudasan_aligned_malloc";
// void (void *, const Location *, uint64_t Context): stand in for free. The
// second skips a bad free after reporting it.
constexpr char FreeName[] = "__cudasan_free";
constexpr char FreeAndRecoverName[] = "__cudasan_free_and_recover";
// BoundsPair (BoundsPair): the same bounds, or empty ones if they belong to a
// heap block that has been freed.
constexpr char RenewBoundsName[] = "__cudasan_renew_bounds";

// The slow paths of cuda-uninit (see runtime/abi/Contents.h). They run after
// the accesses, look at the memory again, and ignore an Address of 0. Variable
// is the start of the site's variable, if it has one.
//
// uint32_t (int64_t Address, uint32_t Size, uint32_t OnChipStoreWidth): a quick
// test of loaded bytes, of which some match. If it returns 0, the rest can be
// skipped.
constexpr char MayBeUnwrittenName[] = "__cudasan_may_be_unwritten";
// uint32_t (int64_t Address, uint32_t Size): the same for stored bytes.
constexpr char MayNeedMarkName[] = "__cudasan_may_need_mark";
// uint32_t (int64_t Address, const ValueSite *, int64_t Variable,
//           uint64_t Context): returns the flags of a run's unwritten units.
constexpr char FollowLoadsName[] = "__cudasan_follow_loads";
// void (int64_t Address, const ValueSite *): marks the poison in a run.
constexpr char FollowStoresName[] = "__cudasan_follow_stores";
// void (int64_t Address, const ValueSite *, uint32_t Units, uint32_t Flags,
//       uint64_t Context): the same for one store, of which the units with a
// bit in Units are unwritten. If the store is a use of Flags, they do as
// UseName and UseAndRecoverName do.
constexpr char FollowFlaggedStoreName[] = "__cudasan_follow_flagged_store";
constexpr char FollowFlaggedStoreAndRecoverName[] =
    "__cudasan_follow_flagged_store_and_recover";
// void (int64_t To, int64_t From, uint64_t Size, uint32_t ToWidth,
//       uint32_t FromWidth): From is 0 if the source counts as written. The
// store widths apply on chip.
constexpr char FollowCopyName[] = "__cudasan_follow_copy";
// uint32_t (int64_t Begin, uint64_t Size, const ValueSite *, int64_t Variable,
//           uint64_t Context): returns the flags of the first unwritten byte.
constexpr char FollowRangeName[] = "__cudasan_follow_range";
// void (uint32_t Flags, const ValueSite *, uint64_t Context): report a read
// whose flag is set, if there is one. The second then returns.
constexpr char UseName[] = "__cudasan_use";
constexpr char UseAndRecoverName[] = "__cudasan_use_and_recover";
// void (int64_t Begin, uint64_t Size): see RangeRequest.
constexpr char MarkWrittenName[] = "__cudasan_mark_written";
constexpr char MarkUnwrittenName[] = "__cudasan_mark_unwritten";

} // namespace cudasan::abi

#endif // CUDASAN_ABI_DEVICE_H
