#include "runtime/host/core/Launcher.h"

#include "runtime/host/support/NvtxRanges.h"

using namespace cudasan;

static std::vector<uint64_t> pointersAmong(const KernelInfo &Info,
                                           void *const *Arguments) {
  std::vector<uint64_t> Words;
  Words.reserve(Info.ParameterSizes.size());
  for (size_t I = 0; Arguments && I < Info.ParameterSizes.size(); ++I)
    forEachPossiblePointer(Arguments[I], Info.ParameterSizes[I],
                           [&](uint64_t Word) { Words.push_back(Word); });
  return Words;
}

static Polling pollingOf(const LaunchEvent &L) {
  const Dimensions &Grid = L.Request.Shape.GridSize;
  return L.Info ? L.On->pollers().classify(*L.Info, uint64_t(Grid[0]) *
                                                        Grid[1] * Grid[2])
                : Polling::None;
}

// Null if there is no current context, or no such kernel.
const KernelInfo *Launcher::prepare(Device *On, KernelId Kernel) {
  if (!On || !Kernel.Handle)
    return nullptr;
  Parts.Uninit.prepare(*On);
  return &On->prepare(Kernel, Parts.Observers);
}

void Launcher::preload(KernelId Kernel) {
  prepare(Parts.Registry.currentDevice().get(), Kernel);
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

// Tells the device of changes to the program's own pools. Keep the lock until
// the launch has been made.
std::unique_lock<std::mutex>
Launcher::publishRegions(Device &D, cudaStream_t Stream,
                         const std::vector<uint64_t> &Pointers) {
  if (Parts.Pools.isActive() && isForGraph(Stream)) {
    Parts.Pools.noteCaptured(Pointers);
    return {};
  }
  return Parts.Pools.prepareLaunch(D, Pointers,
                                   [this] { return Sync.awaitKernels(); });
}

// Returns the digest by which the kernel's fault records will name the launch.
uint32_t Launcher::logLaunch(const LaunchEvent &L) {
  const KernelInfo &Info = *L.Info;
  void *const *Arguments = L.Request.Arguments;
  const auto Symbol =
      std::string_view(Info.Symbol).substr(0, abi::MaxTextLength);
  const uint32_t Digest =
      Info.SymbolDigest + digestArguments(Info.ParameterSizes, Arguments);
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
  if (!L.Queue)
    L.On->pollers().noteNode(Kind);
  else if (L.Queue->Context == L.On->id().Handle)
    L.On->pollers().afterLaunch(Kind, *L.Queue);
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
  const std::vector<uint64_t> Pointers =
      pointersAmong(*L.Info, Request.Arguments);
  L.Given = Parts.Foreign.resolve(Pointers);
  const std::unique_lock Launching =
      publishRegions(*L.On, Request.Stream, Pointers);
  Parts.Observers.notify(&Observer::beforeLaunch, L);
  L.On->shadow().flush();

  // The kernel may fail as soon as it starts, so the log must have it first.
  const uint32_t Digest = logLaunch(L);
  std::vector<Allocation> Watched;
  if (S)
    Watched = Parts.Order.startWatches(L, *S, Digest);
  // A direct copy does not look at the shadow, and would miss the watches.
  const bool IsDirect = Watched.empty() && Parts.Direct.tryLaunch(L, Digest);
  const cudaError_t Result = submit(
      L, IsDirect ? LaunchState::DoneDirectly : LaunchState::Checked, Real);
  if (S)
    StreamOrder::endWatches(*L.On, *S, Watched);
  return Result;
}

cudaError_t Launcher::launch(const LaunchRequest &Request, RealLaunch Real) {
  const std::shared_ptr<Device> On = Parts.Registry.currentDevice();
  LaunchEvent L = {Request, On.get(), prepare(On.get(), Request.Kernel),
                   captureStack()};
  const std::optional<StreamInfo> S = describeStream(Request.Stream);
  if (On && S && !S->Capture) {
    L.Queue = &*S;
    Parts.Observers.notify(&Observer::beforeEnqueue);
    On->pollers().beforeLaunch(pollingOf(L), *S);
  }
  if (L.Info && (!L.Info->StateAddress || Request.IsFromNvcc))
    On->limits().noteUncheckedLaunch();
  if (L.Info && L.Info->StateAddress)
    return launchChecked(L, S, Real);

  Parts.Observers.notify(&Observer::beforeLaunch, L);
  Parts.Registry.flushShadow();
  return submit(L, LaunchState::Unchecked, Real);
}

cudaError_t Launcher::launchGraph(cudaGraphExec_t Exec, cudaStream_t Stream,
                                  RealCall Real) {
  std::unique_lock<std::mutex> Launching;
  if (const std::shared_ptr<Device> Current =
          Parts.Pools.isActive() ? Parts.Registry.currentDevice() : nullptr)
    Launching = publishRegions(*Current, Stream, {});
  Parts.StreamOrdered.catchUp();
  Parts.StreamOrdered.reviveGraphMemory();
  Parts.Foreign.resolve({});
  Parts.Observers.notify(&Observer::beforeGraphLaunch);
  Parts.Registry.flushShadow();
  // The graph's nodes may record and wait for any event.
  Sync.noteUnknownOrder();

  const std::optional<StreamInfo> S = describeStream(Stream);
  GraphLaunchEvent L = {Exec};
  cudaError_t Result = cudaSuccess;
  if (S && !S->Capture) {
    const std::shared_ptr<Device> On = Parts.Registry.currentDevice();
    const Polling Kind = On && On->id().Handle == S->Context
                             ? On->pollers().ofGraphs()
                             : Polling::None;
    Parts.Observers.notify(&Observer::beforeEnqueue);
    if (Kind != Polling::None)
      On->pollers().beforeLaunch(Kind, *S);
    Result = Real();
    if (Kind != Polling::None)
      On->pollers().afterLaunch(Kind, *S);
    L = {Exec, &*S, On ? On->id().Serial : 0, captureStack()};
  } else {
    Result = Real();
  }
  Parts.Observers.notify(&Observer::afterGraphLaunch, L, Result);
  return Result;
}

void Launcher::defineGraph(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  GraphListing Listing;
  Parts.Registry.backend().listKernels(Graph, Listing);
  Parts.Observers.notify(&Observer::onGraphDefine, Exec, Listing);
}
