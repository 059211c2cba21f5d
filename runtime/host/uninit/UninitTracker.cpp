// How UninitTracker handles allocations and launches.

#include "runtime/host/uninit/UninitTracker.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/StackTrace.h"
#include "runtime/host/support/Visibility.h"

#include <algorithm>

using namespace cudasan;
using abi::StoreWidth;

// Poison commits pages that the program may never have touched.
constexpr uint64_t LargestTrackedManaged = uint64_t(4) << 30;

static bool canTrack(const Allocation &A, BackendContext &Context) {
  if (A.Begin % abi::GranuleSize != 0 || A.Kind == MemoryKind::Registered)
    return false;
  return A.Kind != MemoryKind::Managed ||
         (A.Size <= LargestTrackedManaged && Context.sharesManagedMemory());
}

static void warnOfUntracked() {
  static std::atomic_flag Warned;
  if (!Warned.test_and_set())
    warn("the device's memory is short, so uninitialized reads of some "
         "allocations go unseen");
}

void UninitTracker::prepare(Device &D) {
  if (IsEnabled)
    MarkStore::setUp(D);
}

void UninitTracker::track(Allocation &A) {
  const std::shared_ptr<Device> Owner =
      IsEnabled ? Registry.currentDevice() : nullptr;
  if (!Owner || !canTrack(A, Owner->context()))
    return;
  MarkStore &Store = MarkStore::setUp(*Owner);
  A.Marks = Store.create(A.Footprint, A.Kind == MemoryKind::Device ||
                                          A.Kind == MemoryKind::Mapped);
  if (!A.Marks)
    return warnOfUntracked();
  if (A.Marks->IsOnDevice)
    Store.fill(A.Begin, abi::Poison, A.Footprint / 4);
  else
    std::fill_n(reinterpret_cast<uint32_t *>(A.Begin), A.Footprint / 4,
                abi::Poison);
}

// A fill may stay queued only if a hook is sure to run before anything uses the
// memory.
bool UninitTracker::mayQueueFills() {
  constexpr uint64_t LongRun = 256;
  if (++AllocationsInARow < LongRun || HasLaunchedPoller)
    return false;
  review();
  return LeastStoreWidth != StoreWidth::Unseen;
}

void UninitTracker::finishAllocating() {
  AllocationsInARow = 0;
  if (!HasQueuedFills)
    return;
  const std::lock_guard Lock(QueueMutex);
  Registry.flushShadow();
  for (const std::shared_ptr<Device> &D : Registry.allDevices())
    D->context().finishWrites();
  HasQueuedFills = false;
}

void UninitTracker::trackInStream(Allocation &A, const StreamInfo &S,
                                  const Allocation *Earlier) {
  const std::shared_ptr<Device> Owner =
      IsEnabled ? Registry.currentDevice() : nullptr;
  if (!Owner || Owner->id().Handle != S.Context || A.PendingOverlaps ||
      !canTrack(A, Owner->context()))
    return;
  MarkStore &Store = MarkStore::setUp(*Owner);
  if (!Earlier) {
    A.Marks = Store.create(A.Footprint,
                           S.Capture || Registry.backend().locate(A.Begin) ==
                                            Residence::Device);
    if (!A.Marks)
      warnOfUntracked();
  } else if (Earlier->Footprint == A.Footprint &&
             Earlier->Owner == Owner->id().Serial) {
    // One entry serves both, and marks that are left over only hide reads.
    A.Marks = Earlier->Marks;
  }
  if (!A.Marks || (!S.Capture && Owner->pollers().mayFillDevice(&S)))
    return;
  if (!poisonInStream(*Owner, A.Begin, A.Footprint, S))
    A.Marks = nullptr;
  // Saturated marks would hide every read.
  else if (!S.Capture && A.Marks->WasScanned.exchange(false))
    Owner->context().clearInStream(A.Marks->Block.Address, A.Marks->Block.Size,
                                   S.Handle);
}

bool UninitTracker::poisonInStream(Device &Owner, uint64_t Begin, uint64_t Size,
                                   const StreamInfo &S) {
  // A task is kept out of the program's sight, unlike a fill's node.
  if (S.Capture)
    Owner.context().runMarkTask(
        {{}, abi::MarkTask::Action::Poison, {Begin, 0, 0}, {}, Size, 1, 1},
        S.Handle);
  else if (!Owner.context().fillInStream(Begin, abi::Poison, (Size + 3) / 4,
                                         S.Handle))
    return false;
  Owner.pollers().noteOwnWork(S);
  return true;
}

void UninitTracker::trackMapping(const Allocation &A) {
  Allocation Marked = A;
  track(Marked);
  if (!Marked.Marks)
    return;
  Registry.lock()->giveMarks(A.Begin, Marked.Marks);
  MarkStore::of(*Registry.currentDevice())->flush();
}

// Only kernels read the table, and each launch that we see flushes it.
bool UninitTracker::mayPostponeTable(const Allocation &A, MarkStore &Store) {
  // A posted update keeps the marks of freed memory from being reused, so only
  // a few small ones may wait.
  constexpr uint64_t LargestPostponed = 64 << 10, MostPosted = 256;
  if (BegunLaunches != FinishedLaunches || A.Footprint > LargestPostponed ||
      Store.postedCount() >= MostPosted)
    return false;
  review();
  return LeastStoreWidth != StoreWidth::Unseen;
}

// A kernel that is already running may be handed the memory, and must find its
// marks.
void UninitTracker::onAllocate(const Allocation &A) {
  const std::shared_ptr<Device> Owner =
      A.Marks ? Registry.currentDevice() : nullptr;
  if (!Owner)
    return;
  MarkStore &Store = *MarkStore::of(*Owner);
  // The poison of stream-ordered memory goes through the program's own stream.
  if (A.History)
    return mayPostponeTable(A, Store) ? void() : Store.flush();
  if (A.Marks->IsOnDevice && mayQueueFills()) {
    const std::lock_guard Lock(QueueMutex);
    HasQueuedFills = true;
  } else if (mayPostponeTable(A, Store)) {
    Owner->context().finishWrites();
  } else {
    Store.flush();
  }
}

void UninitTracker::share(uint64_t Address) {
  if (!IsEnabled)
    return;
  Registry.lock()->raiseStoreWidth(Address, StoreWidth::Unseen);
  Registry.flushShadow();
}

void UninitTracker::collect() {
  if (IsEnabled)
    for (const std::shared_ptr<Device> &D : Registry.allDevices())
      if (MarkStore *Store = MarkStore::of(*D))
        Store->collect();
}

bool UninitTracker::releaseSpares() {
  const std::shared_ptr<Device> Current = Registry.currentDevice();
  return Current && MarkStore::of(*Current) &&
         MarkStore::of(*Current)->releaseSpares();
}

bool UninitTracker::releaseAll(uint64_t Wanted) {
  const std::shared_ptr<Device> Current = Registry.currentDevice();
  MarkStore *Store = Current ? MarkStore::of(*Current) : nullptr;
  if (!Store)
    return false;
  // Keep the marks if they are not why the allocation failed: programs also ask
  // for too much on purpose, and CUDA's pools have limits of their own.
  constexpr uint64_t MostRounding = uint64_t(64) << 20;
  const uint64_t Free = Current->context().freeBytes();
  if (Wanted > Free + Store->markBytes() || Wanted + MostRounding < Free)
    return false;
  {
    const auto Kept = Registry.lock()->dropMarks(Current->id().Serial);
    if (Kept.empty())
      return false;
    Store->flush();
    Current->context().synchronizeLikeFree();
  }
  warnOfUntracked();
  return Store->releaseSpares();
}

// The devices get the new store width at the next review.
void UninitTracker::raiseLeastStoreWidth(StoreWidth G,
                                         const std::string &Reason) {
  for (StoreWidth Before = LeastStoreWidth; Before < G;)
    if (LeastStoreWidth.compare_exchange_weak(Before, G)) {
      if (options().Verbosity && G == StoreWidth::Unseen)
        note("cuda-uninit now needs two unwritten words to report one, "
             "because of " +
             demangle(Reason));
      return;
    }
}

void UninitTracker::noteUnseenWriter(const std::string &Call) {
  raiseLeastStoreWidth(StoreWidth::Unseen, Call);
}

// The flush that follows desaturates their marks.
static void exposeScanned(AllocationMap &All) {
  for (const auto &[Begin, A] : All.all())
    if (A.Marks && A.Marks->WasScanned)
      All.raiseStoreWidth(A, StoreWidth::Unseen);
}

void UninitTracker::review() {
  if (!IsEnabled)
    return;
  const std::vector<std::shared_ptr<Device>> Devices = Registry.allDevices();
  if (LeastStoreWidth != StoreWidth::Unseen) {
    if (Devices.size() > 1)
      noteUnseenWriter("a second device");
    if (!SeesWholeProcess)
      noteUnseenWriter("calls that cudasan may not see");
  }
  for (const std::shared_ptr<Device> &D : Devices)
    if (MarkStore *Store = MarkStore::of(*D);
        Store && Store->raiseLeastStoreWidth(LeastStoreWidth) &&
        LeastStoreWidth == StoreWidth::Unseen) {
      exposeScanned(*Registry.lock());
      Store->flush();
    }
}

// Marks that may be saturated already can only be given up: a fast body may be
// running, and storing bytes that match by chance.
static void forbidScans(AllocationMap &All, const Allocation &A) {
  if (!A.Marks)
    return;
  A.Marks->NextScan = UINT64_MAX;
  if (A.Marks->WasScanned)
    All.raiseStoreWidth(A, StoreWidth::Unseen);
}

void UninitTracker::allowAnywhere(AllocationMap &All, abi::StoreKinds Stores,
                                  const KernelInfo &By) {
  raiseLeastStoreWidth(Stores.Widest, By.Symbol);
  if (Stores.LeavesPoison && MayScan.exchange(false))
    exposeScanned(All);
}

void UninitTracker::allowThrough(AllocationMap &All, uint64_t Pointer,
                                 abi::StoreKinds Stores, const KernelInfo &By) {
  bool IsFound = false;
  // The pointer may be the end of one allocation, and the start of the next.
  for (const uint64_t Address : {Pointer - 1, Pointer})
    if (const Allocation *A = All.find(Address);
        A && Pointer <= A->bounds().End) {
      All.raiseStoreWidth(*A, Stores.Widest);
      if (Stores.LeavesPoison)
        forbidScans(All, *A);
      IsFound = true;
    }
  if (!IsFound)
    allowAnywhere(All, Stores, By);
}

void UninitTracker::allowForStores(const KernelInfo &Info,
                                   void *const *Arguments) {
  const AllocationRegistry::Locked All = Registry.lock();
  allowAnywhere(*All, Info.Stores->Elsewhere, Info);
  for (size_t I = 0; I < Info.ParameterStores.size(); ++I) {
    const abi::StoreKinds Stores = Info.ParameterStores[I];
    if (Stores.Widest <= LeastStoreWidth && !Stores.LeavesPoison)
      continue;
    if (!Arguments)
      allowAnywhere(*All, Stores, Info);
    else
      forEachPossiblePointer(
          Arguments[I], Info.ParameterSizes[I],
          [&](uint64_t Pointer) { allowThrough(*All, Pointer, Stores, Info); });
  }
}

static bool leavesMarks(const KernelInfo *Info) {
  return Info && Info->hasChecks() && Info->Stores;
}

void UninitTracker::beforeLaunch(const LaunchEvent &L) {
  const KernelInfo *const Info = L.Info;
  ++BegunLaunches;
  if (!IsEnabled)
    return;
  if (!leavesMarks(Info)) {
    const StoreWidth Before = LeastStoreWidth;
    exposeReachable(L);
    // A checked kernel that is running may read what this one writes.
    if (LeastStoreWidth != Before)
      review();
    return;
  }
  if (Info->Stores->StoresPointers && LeastStoreWidth != StoreWidth::Unseen) {
    const AllocationRegistry::Locked All = Registry.lock();
    L.forEachPointer([&](uint64_t Pointer) { escape(*All, Pointer); });
  }
  exposeTensors(L);
  allowForStores(*Info, L.Request.Arguments);
  review();
}

void UninitTracker::afterLaunch(const LaunchEvent &L, cudaError_t Result) {
  if (Result != cudaSuccess)
    return;
  ++MadeLaunches;
  if (!L.Info || L.Info->MayPoll)
    HasLaunchedPoller = true;
}

void UninitTracker::beforeGraphLaunch(const GraphLaunchEvent &) {
  ++BegunLaunches;
  review();
}

void UninitTracker::afterGraphLaunch(const GraphLaunchEvent &,
                                     cudaError_t Result) {
  if (Result == cudaSuccess)
    ++MadeLaunches;
}
