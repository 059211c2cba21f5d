#include "runtime/host/core/Launcher.h"

#include "runtime/host/core/LaunchView.h"
#include "runtime/host/support/CurrentCall.h"
#include "runtime/host/support/NvtxRanges.h"
#include "runtime/host/support/Visibility.h"

using namespace cudasan;

// A prebuilt library's kernels finish by themselves.
static Polling pollingOf(const LaunchEvent &L) {
  if (!L.Info || L.Info->isFromLibrary())
    return Polling::None;
  const Dimensions &Grid = L.Request.Shape.GridSize;
  return L.On->pollers().classify(*L.Info,
                                  uint64_t(Grid[0]) * Grid[1] * Grid[2]);
}

const KernelInfo *Launcher::prepare(Device *On, void *Kernel) {
  if (!On || !Kernel)
    return nullptr;
  Parts.Uninit.prepare(*On);
  return &On->prepare(Kernel, Parts.Observers);
}

const KernelInfo *Launcher::preload(void *Kernel) {
  return prepare(Parts.Registry.currentDevice().get(), Kernel);
}

std::optional<StreamInfo> Launcher::describeStream(cudaStream_t Stream) {
  return Stream ? Parts.Registry.backend().describeStream(Stream)
                : std::nullopt;
}

// Whether work given to Stream goes into a graph, by capture or as a node.
bool Launcher::isForGraph(cudaStream_t Stream) {
  const std::optional<StreamInfo> S = describeStream(Stream);
  return !S || S->Capture;
}

// Applies launch_skip and launch_count. A fault does not say which launch it is
// from, so the device must be idle before and after the chosen launches.
void Launcher::selectLaunch(const KernelInfo &Info, cudaStream_t Stream) {
  ReportFilter &Filter = Parts.Reports.filter();
  if (!ReportFilter::countsLaunches() || !Filter.selectsKernel(Info.Symbol) ||
      isForGraph(Stream))
    return;
  const bool IsChosen = Filter.countLaunch();
  if (IsChosen == Filter.IsListening)
    return;
  if (Sync.awaitKernels() && IsChosen)
    for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices())
      D->mailbox().forgetFaults();
  Filter.IsListening = IsChosen;
}

// A direct copy does not look at the shadow, so it would miss what a stream
// does to the memory after the launch call. StreamOrder finds a free that may
// overtake the launch, but not one in a graph.
static bool hasFixedBounds(const Device &On, const Allocation &A) {
  return A.Owner == On.id().Serial && !A.isFreed() && !A.Graph &&
         !A.PendingOverlaps && A.Kind != MemoryKind::Registered;
}

std::optional<abi::ShadowEntry>
Launcher::findFixedBounds(const Device &On,
                          const std::vector<Allocation> &Among,
                          uint64_t Pointer, const abi::ShadowEntry *Captured) {
  for (const Allocation &A : Among) {
    if (Pointer - A.Begin >= A.Footprint || Pointer > A.end() ||
        !hasFixedBounds(On, A))
      continue;
    if (A.UserPool == UserPoolState::Followed)
      if (const std::optional<abi::ShadowEntry> Region =
              Captured ? *Captured : Parts.Pools.findBounds(On, Pointer))
        return Region->holds(int64_t(Pointer), 0) &&
                       uint64_t(Region->End) <= A.bounds().End
                   ? Region
                   : std::nullopt;
    return abi::ShadowEntry::live(int64_t(A.bounds().Begin),
                                  int64_t(A.bounds().End));
  }
  return std::nullopt;
}

uint64_t Launcher::findScanState(Device &On,
                                 const std::vector<Allocation> &Among,
                                 uint64_t Pointer, const StreamInfo &S) {
  for (const Allocation &A : Among)
    if (Pointer - A.Begin < A.Size && hasFixedBounds(On, A))
      return Parts.Scans.noteUse(On, A, S);
  return 0;
}

// Returns the digest by which the kernel's fault records will name the launch.
uint32_t Launcher::logLaunch(const LaunchEvent &L) {
  const KernelInfo &Info = *L.Info;
  void *const *Arguments = L.Request.Arguments;
  const auto Symbol =
      std::string_view(Info.Symbol).substr(0, abi::MaxTextLength);
  const uint32_t Digest = digestLaunch(Info, Arguments);
  const AllocationRegistry::Locked All = Parts.Registry.lock();
  All.launchLog(L.On->id().Serial)
      .add(Symbol, L.Request.Shape, Digest, L.Where, currentRange(),
           {Info, Arguments});
  return Digest;
}

cudaError_t Launcher::submit(const LaunchEvent &L, LaunchState State,
                             RealLaunch Real) {
  const cudaError_t Result = Real(State);
  Parts.Observers.notify(&Observer::afterLaunch, L, Result);
  const Polling Kind = pollingOf(L);
  if (Result != cudaSuccess || Kind == Polling::None)
    return Result;
  if (!L.Queue) {
    L.On->pollers().noteNode(Kind);
  } else if (L.Queue->Context == L.On->id().Handle) {
    // Any kernel without checks may poll, and an event for each would double
    // the cost of its launch.
    if (!L.Info->hasChecks() && SeesWholeProcess && !IsCapturing &&
        L.Queue->Handle != cudaStreamPerThread)
      L.On->pollers().afterLaunchLazily(Kind, *L.Queue);
    else
      L.On->pollers().afterLaunch(Kind, *L.Queue);
  }
  return Result;
}

// Unlike L.Queue, S is also set for a stream that is being captured.
cudaError_t Launcher::launchChecked(LaunchEvent &L,
                                    const std::optional<StreamInfo> &S,
                                    RealLaunch Real) {
  const LaunchRequest &Request = L.Request;
  selectLaunch(*L.Info, Request.Stream);

  // Everything that can change the shadow comes before the flush.
  Parts.StreamOrdered.catchUp();
  std::vector<uint64_t> Pointers;
  Pointers.reserve(L.Info->ParameterSizes.size());
  L.forEachPointer([&Pointers](uint64_t Word) { Pointers.push_back(Word); });
  L.Given = Parts.Foreign.resolve(Pointers);
  Parts.Observers.notify(&Observer::beforeLaunch, L);
  L.On->shadow().flush();

  // The kernel may fail as soon as it starts, so the log must have it first.
  const uint32_t Digest = logLaunch(L);
  std::vector<Allocation> Watched;
  if (S)
    Watched = Parts.Order.startWatches(L, *S, Digest);
  LaunchView Regions(Parts, *L.On, S ? &*S : nullptr);
  const auto FindBounds = [&](uint64_t Pointer) {
    return findFixedBounds(*L.On, L.Given, Pointer);
  };
  const auto FindScanState = [&](uint64_t Pointer) {
    return findScanState(*L.On, L.Given, Pointer, *S);
  };
  const auto EnterView = [&] { Regions.enter(Pointers, Digest); };
  // A direct copy would miss the watches.
  const bool IsCopy =
      Parts.Races.tryLaunch(L, EnterView) ||
      (Watched.empty() &&
       Parts.Direct.tryLaunch(
           L, Digest, {FindBounds, EnterView, {FindScanState, S ? S->Id : 0}}));
  if (!IsCopy)
    EnterView();
  const cudaError_t Result =
      submit(L, IsCopy ? LaunchState::DoneByCopy : LaunchState::Checked, Real);
  if (S && S->Capture && Result == cudaSuccess)
    Parts.DirectInGraphs.noteCaptured(
        L, Parts.Pools.findCapturedBounds(*L.On, Pointers));
  if (S)
    StreamOrder::endWatches(*L.On, *S, Watched);
  return Result;
}

cudaError_t Launcher::launch(const LaunchRequest &Request, RealLaunch Real) {
  const std::shared_ptr<Device> On = Parts.Registry.currentDevice();
  const KernelInfo *Info = prepare(On.get(), Request.Kernel);
  const bool IsFromLibrary = Info && Info->isFromLibrary();
  LaunchEvent L = {Request, On.get(), Info,
                   IsFromLibrary ? captureUserStack() : captureStack()};
  const std::optional<StreamInfo> S = describeStream(Request.Stream);
  if (On && S && !S->Capture) {
    L.Queue = &*S;
    On->pollers().beforeLaunch(pollingOf(L), *S);
  }
  if (Info && !Info->hasChecks() && !IsFromLibrary)
    On->limits().noteUncheckedLaunch();
  if (Info && Info->StateAddress)
    return launchChecked(L, S, Real);

  Parts.Observers.notify(&Observer::beforeLaunch, L);
  if (On)
    On->shadow().flush();
  return submit(L, LaunchState::Unchecked, Real);
}

void Launcher::prepareDirectNodes(cudaGraphExec_t Exec, Device &On,
                                  const StreamInfo &S) {
  const auto FindBounds = [&](uint64_t Pointer,
                              const abi::ShadowEntry *Captured) {
    return findFixedBounds(On, Parts.Foreign.resolve({Pointer}), Pointer,
                           Captured);
  };
  const auto FindScanState = [&](uint64_t Pointer) {
    return findScanState(On, Parts.Foreign.resolve({Pointer}), Pointer, S);
  };
  Parts.Direct.countReplayed(Parts.DirectInGraphs.prepareReplay(
      Exec, On, {FindBounds, FindScanState}));
}

cudaError_t Launcher::launchGraph(cudaGraphExec_t Exec, cudaStream_t Stream,
                                  RealCall Real) {
  const std::optional<StreamInfo> S = describeStream(Stream);
  const std::shared_ptr<Device> On = Parts.Registry.currentDevice();
  GraphLaunchEvent L = {Exec};
  if (S && !S->Capture)
    L = {Exec, &*S, On ? On->id().Serial : 0, captureStack()};
  if (L.Queue && !Parts.Host.checkReplay(Exec, CurrentCall.Name))
    return cudaErrorInvalidValue;
  Parts.StreamOrdered.catchUp();
  Parts.StreamOrdered.reviveGraphMemory();
  Parts.Foreign.resolve({});
  Parts.Observers.notify(&Observer::beforeGraphLaunch, L);
  Parts.Registry.flushShadow();
  const StreamRaces::Replay Traced =
      Parts.Races.beginReplay(L, [&] { Parts.DirectInGraphs.startOver(Exec); });

  cudaError_t Result = cudaSuccess;
  if (L.Queue && On && On->id().Handle == L.Queue->Context) {
    const Polling Kind = On->pollers().ofGraphs();
    On->pollers().beforeLaunch(Kind, *L.Queue);
    if (Traced.empty())
      prepareDirectNodes(Exec, *On, *L.Queue);
    LaunchView Regions(Parts, *On, L.Queue);
    if (Parts.Pools.isActive() && Parts.Launches.hasCheckedKernels(Exec))
      Regions.enter({}, /*Digest=*/0);
    Result = Real();
    On->pollers().afterLaunch(Kind, *L.Queue);
  } else {
    // The bounds on another device than the current one are not at hand.
    Parts.DirectInGraphs.restore(Exec);
    Result = Real();
  }
  Parts.Races.endReplay(L, Traced);
  Parts.Observers.notify(&Observer::afterGraphLaunch, L, Result);
  return Result;
}

cudaError_t Launcher::beginCapture(cudaStream_t Stream, RealCall Real) {
  {
    const std::lock_guard Lock(CaptureMutex);
    Capturing.insert(Stream);
    if (!IsCapturing.exchange(true))
      Parts.Observers.notify(&Observer::onCaptureBegin);
  }
  // Any stream may join the capture.
  for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices())
    D->pollers().settle();
  const cudaError_t Result = Real();
  if (Result != cudaSuccess)
    leaveCapture(Stream);
  return Result;
}

void Launcher::leaveCapture(cudaStream_t Stream) {
  const std::lock_guard Lock(CaptureMutex);
  if (!Capturing.extract(Stream) || !Capturing.empty())
    return;
  IsCapturing = false;
  Parts.Observers.notify(&Observer::onCaptureEnd);
}

// Even a call that fails ends the capture.
cudaError_t Launcher::endCapture(cudaStream_t Stream, RealCall Real) {
  const cudaError_t Result = Real();
  leaveCapture(Stream);
  return Result;
}

void Launcher::forgetStream(cudaStream_t Stream) {
  leaveCapture(Stream);
  for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices())
    D->pollers().settle();
}

GraphListing Launcher::listKernels(cudaGraph_t Graph) {
  GraphListing Listing;
  Listing.Graph = Graph;
  Parts.Registry.backend().listKernels(Graph, Listing);
  return Listing;
}

void Launcher::instantiateGraph(cudaGraphExec_t Exec, cudaGraph_t Graph,
                                uint64_t Flags) {
  const GraphListing Listing = listKernels(Graph);
  Parts.DirectInGraphs.instantiate(Exec, Graph, Listing);
  // A launch from the device would find the traced copies still there.
  Parts.Races.instantiate(
      Exec, Graph,
      /*MayTrace=*/!(Flags & cudaGraphInstantiateFlagDeviceLaunch));
  Parts.Observers.notify(&Observer::onGraphDefine, Exec, Listing);
}

cudaError_t Launcher::updateGraph(cudaGraphExec_t Exec, cudaGraph_t Graph,
                                  RealCall Real) {
  Parts.DirectInGraphs.restore(Exec);
  const cudaError_t Result = Real();
  if (Result != cudaSuccess)
    return Result;
  Parts.Races.update(Exec, Graph);
  Parts.Observers.notify(&Observer::onGraphUpdate, Exec, listKernels(Graph));
  return Result;
}
