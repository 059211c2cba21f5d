// How Contents handles allocations and launches.

#include "runtime/host/uninit/UninitTracker.h"

#include "runtime/host/device/LaunchLog.h"
#include "runtime/host/memory/ForeignMemory.h"
#include "runtime/host/support/Output.h"

#include <algorithm>

using namespace cudasan;
using abi::Grain;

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

void Contents::track(Allocation &A) {
  const std::shared_ptr<Device> Owner =
      IsEnabled ? Known.currentDevice() : nullptr;
  if (!Owner || !canTrack(A, Owner->context()))
    return;
  HasMadeCall = true;
  MarkStore &Store = Owner->setUpMarks();
  A.Marks = Store.create(A.Footprint, A.Kind == MemoryKind::Device);
  if (!A.Marks)
    return warnOfUntracked();
  if (A.Marks->IsOnDevice)
    Store.fill(A.Begin, abi::Poison, A.Footprint / 4);
  else
    std::fill_n(reinterpret_cast<uint32_t *>(A.Begin), A.Footprint / 4,
                abi::Poison);
}

// Only if a hook comes before anything can use the memory.
bool Contents::mayQueueFills() {
  constexpr uint64_t LongRun = 256;
  if (++AllocationsInARow < LongRun || HasLaunchedPoller)
    return false;
  review();
  return LeastGrain != Grain::Unseen;
}

void Contents::finishAllocating() {
  AllocationsInARow = 0;
  if (!HasQueuedFills)
    return;
  const std::lock_guard Lock(QueueMutex);
  Known.flushShadow();
  for (const std::shared_ptr<Device> &D : Known.allDevices())
    D->context().finishWrites();
  HasQueuedFills = false;
}

void Contents::trackInStream(Allocation &A, const StreamInfo &S,
                             const Allocation *Earlier) {
  const std::shared_ptr<Device> Owner =
      IsEnabled ? Known.currentDevice() : nullptr;
  if (!Owner || Owner->id().Handle != S.Context || A.Contests ||
      !canTrack(A, Owner->context()))
    return;
  HasMadeCall = true;
  MarkStore &Store = Owner->setUpMarks();
  if (!Earlier) {
    A.Marks = Store.create(A.Footprint,
                           S.Capture || Known.backend().locate(A.Begin) ==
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
  if (Owner->context().fillInStream(A.Begin, abi::Poison, A.Footprint / 4,
                                    S.Handle))
    Owner->pollers().noteOwnWork(S);
  else
    A.Marks = nullptr;
}

// Only kernels read the table, and each launch that we see flushes it.
bool Contents::mayPostponeTable(const Allocation &A, MarkStore &Store) {
  // Updates keep the marks of freed memory from being used again.
  constexpr uint64_t LargestPostponed = 64 << 10, MostPosted = 256;
  if (BegunLaunches != FinishedLaunches || A.Footprint > LargestPostponed ||
      Store.postedCount() >= MostPosted)
    return false;
  review();
  return LeastGrain != Grain::Unseen;
}

void Contents::publish(const Allocation &A) {
  const std::shared_ptr<Device> Owner =
      A.Marks ? Known.currentDevice() : nullptr;
  if (!Owner)
    return;
  if (A.Marks->IsOnDevice && mayQueueFills()) {
    const std::lock_guard Lock(QueueMutex);
    HasQueuedFills = true;
  } else if (mayPostponeTable(A, *Owner->marks())) {
    Owner->context().finishWrites();
  } else {
    Owner->marks()->flush();
  }
}

void Contents::publishInStream(const Allocation &A) {
  if (const std::shared_ptr<Device> Owner =
          A.Marks ? Known.currentDevice() : nullptr)
    Owner->marks()->flush();
}

void Contents::share(uint64_t Address) {
  if (!IsEnabled)
    return;
  Known.lock()->raiseGrain(Address, Grain::Unseen);
  Known.flushShadow();
}

void Contents::collect() {
  if (IsEnabled)
    for (const std::shared_ptr<Device> &D : Known.allDevices())
      if (MarkStore *Store = D->marks())
        Store->collect();
}

bool Contents::releaseSpares() {
  const std::shared_ptr<Device> Current = Known.currentDevice();
  return Current && Current->marks() && Current->marks()->releaseSpares();
}

bool Contents::releaseAll(uint64_t Wanted) {
  const std::shared_ptr<Device> Current = Known.currentDevice();
  MarkStore *Store = Current ? Current->marks() : nullptr;
  if (!Store)
    return false;
  // Programs also fail on purpose, and pools have limits of their own.
  constexpr uint64_t MostRounding = uint64_t(64) << 20;
  const uint64_t Free = Current->context().freeBytes();
  if (Wanted > Free + Store->markBytes() || Wanted + MostRounding < Free)
    return false;
  {
    const auto Kept = Known.lock()->dropMarks(Current->id().Serial);
    if (Kept.empty())
      return false;
    Store->flush();
    Current->context().synchronizeLikeFree();
  }
  warnOfUntracked();
  return Store->releaseSpares();
}

// The devices hear of it at the next review.
void Contents::raiseLeastGrain(Grain G, const std::string &Reason) {
  for (Grain Before = LeastGrain; Before < G;)
    if (LeastGrain.compare_exchange_weak(Before, G)) {
      if (options().Verbosity && G == Grain::Unseen)
        note("cuda-uninit now needs two unwritten words to report one, "
             "because of " +
             Reason);
      return;
    }
}

void Contents::noteUnseenWriter(const std::string &Call) {
  raiseLeastGrain(Grain::Unseen, Call);
}

void Contents::review() {
  if (!IsEnabled)
    return;
  const std::vector<std::shared_ptr<Device>> Devices = Known.allDevices();
  if (LeastGrain != Grain::Unseen) {
    if (Devices.size() > 1)
      noteUnseenWriter("a second device");
    if (HasMadeCall && !seesAllObjects())
      noteUnseenWriter("a link without cudasan-clang++");
    if (const uint64_t Loads = countLibraries().Loads; Loads != ReviewedLoads) {
      if (const std::optional<std::string> Name = findPossibleWriter())
        noteUnseenWriter(*Name);
      ReviewedLoads = Loads;
    }
  }
  for (const std::shared_ptr<Device> &D : Devices)
    if (MarkStore *Store = D->marks())
      Store->raiseLeastGrain(LeastGrain);
}

void Contents::raiseThrough(AllocationMap &All, uint64_t Pointer, Grain G,
                            const KernelInfo &By) {
  bool IsFound = false;
  // It may be the end of one allocation, and the start of the next.
  for (const uint64_t Address : {Pointer - 1, Pointer})
    if (const Allocation *A = All.find(Address); A && Pointer <= A->end()) {
      All.raiseGrain(*A, G);
      IsFound = true;
    }
  if (!IsFound)
    raiseLeastGrain(G, By.Symbol);
}

void Contents::raiseArguments(const KernelInfo &Info, void *const *Arguments) {
  const Registry::Locked All = Known.lock();
  for (size_t I = 0; I < Info.ParameterGrains.size(); ++I) {
    const Grain G = Info.ParameterGrains[I];
    if (G <= LeastGrain)
      continue;
    if (!Arguments)
      raiseLeastGrain(G, Info.Symbol);
    else
      forEachPossiblePointer(
          Arguments[I], Info.ParameterSizes[I],
          [&](uint64_t Pointer) { raiseThrough(*All, Pointer, G, Info); });
  }
}

static bool leavesMarks(const KernelInfo *Info) {
  return Info && Info->StateAddress && Info->Stores;
}

void Contents::beforeLaunch(const KernelInfo *Info, void *const *Arguments) {
  ++BegunLaunches;
  if (!IsEnabled)
    return;
  if (!leavesMarks(Info)) {
    noteUnseenWriter("a kernel without the check");
    return review();
  }
  raiseLeastGrain(Info->Stores->Elsewhere, Info->Symbol);
  raiseArguments(*Info, Arguments);
  review();
}

void Contents::afterLaunch(const KernelInfo *Info) {
  HasMadeCall = true;
  ++MadeLaunches;
  if (!Info || Info->MayPoll)
    HasLaunchedPoller = true;
}

void Contents::beforeGraphLaunch() {
  ++BegunLaunches;
  review();
}
