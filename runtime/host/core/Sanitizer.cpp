// The Sanitizer's handling of launches, their faults, and exit.

#include "runtime/host/core/Sanitizer.h"

#include "runtime/host/debug/Debugger.h"
#include "runtime/host/debug/UserTool.h"
#include "runtime/host/diagnosis/Arguments.h"
#include "runtime/host/diagnosis/Crossings.h"
#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/direct/DirectKernel.h"
#include "runtime/host/support/NvtxRanges.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/Timeout.h"
#include "runtime/host/uninit/UnwrittenBytes.h"

using namespace cudasan;

Sanitizer::Sanitizer(std::unique_ptr<Backend> Below) : Known(std::move(Below)) {
  arrangeCoreDump(Known.backend());
}

static std::vector<uint64_t> pointersAmong(const KernelInfo &Info,
                                           void *const *Arguments) {
  std::vector<uint64_t> Words;
  Words.reserve(Info.ParameterSizes.size());
  for (size_t I = 0; Arguments && I < Info.ParameterSizes.size(); ++I)
    forEachPossiblePointer(Arguments[I], Info.ParameterSizes[I],
                           [&](uint64_t Word) { Words.push_back(Word); });
  return Words;
}

void Sanitizer::nameKernel(cudaKernel_t Handle, const void *HostFunction) {
  const Registry::Locked Guard = Known.lock();
  if (Handle != HostFunction) {
    HostFunctions[Handle] = HostFunction;
    HasNamedKernels = true;
  }
}

const void *Sanitizer::hostFunctionOf(const void *FunctionOrHandle) {
  if (!HasNamedKernels)
    return FunctionOrHandle;
  const Registry::Locked Guard = Known.lock();
  const auto Found = HostFunctions.find(FunctionOrHandle);
  return Found == HostFunctions.end() ? FunctionOrHandle : Found->second;
}

// A graph's node counts.
bool Sanitizer::isCapturing(cudaStream_t Stream) {
  const std::optional<StreamInfo> S =
      Stream ? Known.backend().describeStream(Stream) : std::nullopt;
  return !S || S->Capture;
}

// A fault does not say which launch it is from, so those on either side of the
// chosen ones must not overlap them.
void Sanitizer::selectLaunch(const KernelInfo &Info, cudaStream_t Stream) {
  ReportFilter &Filter = Reports.filter();
  if (!ReportFilter::countsLaunches() || !Filter.selectsKernel(Info.Symbol) ||
      isCapturing(Stream))
    return;
  const bool IsChosen = Filter.countLaunch();
  if (IsChosen == Filter.IsListening)
    return;
  if (awaitKernels() && IsChosen)
    for (const std::shared_ptr<Device> &D : Known.allDevices())
      D->forgetFaults();
  Filter.IsListening = IsChosen;
}

std::unique_lock<std::mutex>
Sanitizer::publishRegions(Device &D, cudaStream_t Stream,
                          const std::vector<uint64_t> &Pointers) {
  if (Divided.isActive() && isCapturing(Stream)) {
    Divided.noteCaptured(Pointers);
    return {};
  }
  return Divided.prepareLaunch(D, Pointers, [this] { return awaitKernels(); });
}

bool Sanitizer::launchDirectly(const KernelInfo &Info, const LaunchRequest &L,
                               const std::vector<Allocation> &Given,
                               const Device &On, uint32_t Digest) {
  const auto Refuse = [&Info](std::string_view Why) {
    if (options().Verbosity > 1 && options().DirectLaunch)
      note("a launch of " + launchName(demangle(Info.Symbol)) +
           " is not direct: " + std::string(Why));
    return false;
  };
  if (!Info.Direct)
    return Refuse("it has no copy to launch");
  if (!L.DynamicSharedSize || !L.Arguments)
    return Refuse("it is cooperative, or has launch attributes");
  const std::string Obstacle = Info.Direct->launch(
      {L.Shape.GridSize, L.Shape.BlockSize, *L.DynamicSharedSize, L.Arguments},
      Info.ParameterSizes.size(), Digest, Given, On.id().Serial, L.Stream);
  if (!Obstacle.empty())
    return Refuse(Obstacle);
  ++DirectLaunches;
  return true;
}

Sanitizer::LoadedKernel Sanitizer::load(const abi::CudaRuntime &Runtime,
                                        const void *FunctionOrHandle) {
  const void *Function = hostFunctionOf(FunctionOrHandle);
  void *Kernel = Known.backend().loadKernel(Runtime, Function);
  LoadedKernel K = {Function, Kernel, Known.currentDevice(), nullptr};
  if (!K.On || !Kernel)
    return K;
  if (Tracked.isEnabled())
    K.On->setUpMarks();
  K.Info = &K.On->prepare(Function, Kernel);
  return K;
}

void Sanitizer::preload(const abi::CudaRuntime &Runtime,
                        const void *FunctionOrHandle) {
  load(Runtime, FunctionOrHandle);
}

cudaError_t
Sanitizer::launch(const abi::CudaRuntime &Runtime, const LaunchRequest &L,
                  const std::function<cudaError_t(LaunchState)> &Real) {
  const LoadedKernel K = load(Runtime, L.HostFunction);
  Device *const Current = K.On.get();
  const KernelInfo *const Info = K.Info;
  const KernelRecord &Record = Tally.describe(
      K.HostFunction, K.Handle, Info, L.IsFromNvcc, Tracked.isEnabled());
  const CallRecord Call = {"launch", captureStack()};
  const std::optional<StreamInfo> S =
      L.Stream ? Known.backend().describeStream(L.Stream) : std::nullopt;
  const bool IsQueued = Current && S && !S->Capture;
  if (IsQueued)
    beforeLaunch(K, L.Shape, *S);
  if (Info && (!Info->StateAddress || L.IsFromNvcc))
    Current->noteUncheckedLaunch();
  const auto Start = [&](LaunchState State) {
    const cudaError_t Result = Real(State);
    if (IsQueued)
      noteLaunched({{&Record, 1}}, Call.Where, *S, Current->id().Serial,
                   Result);
    if (Result != cudaSuccess)
      return Result;
    if (!IsQueued)
      noteInGraph(L, K.Handle, Record);
    tools::launched(Info, L.Shape);
    afterLaunch(K, L.Shape, IsQueued ? &*S : nullptr);
    return Result;
  };
  if (!Info || !Info->StateAddress) {
    Tracked.beforeLaunch(Info, L.Arguments);
    Known.flushShadow();
    return Start(LaunchState::Unchecked);
  }

  selectLaunch(*Info, L.Stream);
  Pooled.catchUp();
  const std::vector<uint64_t> Pointers = pointersAmong(*Info, L.Arguments);
  const std::vector<Allocation> Given = Foreign.resolve(Pointers);
  const std::unique_lock Launching =
      publishRegions(*Current, L.Stream, Pointers);
  Tracked.beforeLaunch(Info, L.Arguments);
  Current->flush();
  const auto Symbol =
      std::string_view(Info->Symbol).substr(0, abi::MaxTextLength);
  const uint32_t Digest =
      Info->SymbolDigest + digestArguments(Info->ParameterSizes, L.Arguments);
  {
    const Registry::Locked Guard = Known.lock();
    Launches[Current->id().Serial].add(Symbol, L.Shape, Digest, Call.Where,
                                       currentRange(), {*Info, L.Arguments});
  }
  std::vector<Allocation> Watched;
  if (S && Order.isActive() && S->Context == Current->id().Handle)
    Watched = Order.watch(*Current, *S, Given, Call, Digest);
  const bool IsDirect =
      Watched.empty() && launchDirectly(*Info, L, Given, *Current, Digest);
  const cudaError_t Result =
      Start(IsDirect ? LaunchState::DoneDirectly : LaunchState::Checked);
  for (const Allocation &A : Watched)
    Current->endWatch(A.Begin, A.Footprint, *S);
  if (IsQueued && Order.isActive())
    noteSignalsToHost(Given, *S);
  return Result;
}

std::unique_lock<std::mutex>
Sanitizer::prepareGraphLaunch(cudaStream_t Stream) {
  std::unique_lock<std::mutex> Launching;
  if (const std::shared_ptr<Device> Current =
          Divided.isActive() ? Known.currentDevice() : nullptr)
    Launching = publishRegions(*Current, Stream, {});
  Pooled.catchUp();
  Pooled.reviveGraphMemory();
  Foreign.resolve({});
  Tracked.beforeGraphLaunch();
  Known.flushShadow();
  // Its nodes may record and wait for any event.
  finishAllStreams();
  return Launching;
}

bool Sanitizer::awaitLaunches(uint64_t Owner,
                              const std::function<bool()> &Wait) {
  const auto Log = [&](auto Use) {
    const Registry::Locked Guard = Known.lock();
    return Use(Launches[Owner]);
  };
  const uint64_t Launched = Log([](LaunchLog &L) { return L.count(); });
  const uint64_t LaunchedAnywhere = Tracked.launchCount();
  const uint64_t LastPending = Pending.count();
  if (!Wait())
    return false;
  // With a second device, that count no longer matters.
  if (Known.findDevice(Owner))
    Tracked.markFinished(LaunchedAnywhere);
  reportAfterWait();
  Log([&](LaunchLog &L) { L.markFinished(Launched); });
  Pending.finish(Owner, LastPending);
  finishAllStreams();
  return true;
}

cudaError_t Sanitizer::synchronizeDevice(const RealCall &Real) {
  cudaError_t Result = cudaSuccess;
  awaitLaunches(Known.backend().currentContext().value_or(ContextId()).Serial,
                [&] { return (Result = Real()) == cudaSuccess; });
  return Result;
}

// Takes what the device has counted, before that is lost.
void Sanitizer::finishDevice(Device &D) {
  Unused.measureAllOf(D.id().Serial);
  Blocks.add(D.countBlocks());
  if (DeviceDumps *Dumps = D.dumps())
    Dumps->printDroppedCount();
  tools::finishDevice(D);
}

// The reset frees the memory, but the program never did.
void Sanitizer::findLeaksAtReset(Device &D) {
  Foreign.dropAllStale();
  std::vector<Report> Leaks = D.findHeapLeaks();
  AllocationMap Lost;
  const Registry::Locked All = Known.lock();
  for (const auto &[Begin, A] : All->all())
    if (A.Owner == D.id().Serial && A.canLeak() && !A.outlivesContext())
      Lost.add(A);
  for (const std::vector<Report> &Found : {diagnoseLeaks(Lost), Leaks})
    EarlyLeaks.insert(EarlyLeaks.end(), Found.begin(), Found.end());
}

cudaError_t Sanitizer::resetDevice(const RealCall &Real) {
  const std::optional<ContextId> Id = Known.backend().currentContext();
  // This outlives the reset, which unmaps its mailbox.
  const std::shared_ptr<Device> Current =
      Id ? Known.findDevice(Id->Serial) : nullptr;
  // A context that has faulted may not give its ID.
  if (Current || !Id)
    awaitLastKernels();
  if (Current) {
    finishDevice(*Current);
    if (options().DetectLeaks)
      findLeaksAtReset(*Current);
    // A reset does not free the memory of pools.
    Pooled.drain(/*Waits=*/false);
    finishAllStreams();
    Known.dropDevice(Current->id().Handle);
    Known.flushShadow();
  }
  return Real();
}

// Other code may have freed the allocation, and made another in its place.
bool Sanitizer::wasShadowStale(const abi::FaultRecord &Record) {
  if (Record.Object != abi::ObjectKind::None ||
      (Record.Kind != abi::Fault::AllocationOverflow &&
       Record.Kind != abi::Fault::UseAfterFree))
    return false;
  const auto WasStale = std::make_shared<std::atomic<bool>>(false);
  const auto Refresh = [this, WasStale, Origin = Record.Origin,
                        Address = Record.Address] {
    for (const uint64_t Each : {Origin, Address})
      if (Foreign.dropIfStale(Each))
        *WasStale = true;
    if (*WasStale)
      Known.flushShadow();
  };
  return finishesWithin(std::chrono::seconds(2), Refresh) && *WasStale;
}

// In the allocation that holds Address. Zero if that cannot be found out soon.
uint64_t Sanitizer::countUnwritten(uint64_t Address) {
  constexpr std::chrono::seconds Patience(2);
  const std::optional<Allocation> A = Known.find(Address);
  const std::shared_ptr<Device> Owner =
      A ? Known.findDevice(A->Owner) : nullptr;
  // CUDA makes every other thread wait for one that is in a copy or a free.
  if (!Owner ||
      !finishesWithin(std::chrono::milliseconds(200), [Owner, Address] {
        char Byte = 0;
        Owner->context().read(Address, &Byte, 1);
      }))
    return 0;
  const auto Count = std::make_shared<std::atomic<uint64_t>>(0);
  // The deadline comes first, since the memory may be freed once we return.
  finishesWithin(Patience + std::chrono::seconds(1),
                 [=, Deadline = std::chrono::steady_clock::now() + Patience] {
                   if (const auto Found = findUnwrittenBytes(
                           *Owner, *A, A->Begin, A->end(), Deadline))
                     *Count = Found->Count;
                 });
  return *Count;
}

std::optional<Region> Sanitizer::findRegion(uint64_t Address) {
  if (std::optional<Region> InPool = Divided.findRegion(Address))
    return InPool;
  const Registry::Locked All = Known.lock();
  const Allocation *A = All->find(Address);
  A = A ? A : All->findReleased(Address);
  return A ? std::optional(regionOf(*A)) : std::nullopt;
}

// The launches that the record may be from.
std::vector<LaunchArguments>
Sanitizer::findArguments(const Device &D, const abi::FaultRecord &Record) {
  const std::optional<Launch> By = describeAccess(Record).By;
  if (!By)
    return {};
  const Registry::Locked Guard = Known.lock();
  return Launches[D.id().Serial].findArguments(
      By->Symbol, {By->GridSize, By->BlockSize},
      Record.Launch >> abi::ContextDigestShift);
}

Report Sanitizer::diagnose(Device &D, const abi::FaultRecord &Record) {
  Report R;
  {
    const Registry::Locked All = Known.lock();
    R = diagnoseFault(Record, *All, Launches[D.id().Serial]);
  }
  Divided.refine(D, Record, R);
  Order.refine(Record, R);
  addValues(R, findArguments(D, Record), Record.Origin, [&](uint64_t Address) {
    std::optional<Region> Found = findRegion(Address);
    // The host may be ahead of the kernel, and have freed it since.
    if (Found &&
        !(R.Nearest && R.Nearest->Freed && R.Nearest->Begin == Found->Begin))
      Found->Freed.reset();
    return Found;
  });
  if (const uint64_t Exact = R.IsEstimate ? countUnwritten(R.Address) : 0) {
    R.UnwrittenBytes = Exact;
    R.IsEstimate = false;
  }
  return R;
}

void Sanitizer::readMailbox(Device &D) {
  const std::lock_guard Reading(MailboxMutex);
  const abi::MailboxState State = D.readMailbox();
  const abi::FaultRecord &Record = D.record();
  if (State == abi::MailboxState::Idle)
    return;
  if (Record.Kind == abi::Fault::Watched) {
    Order.witness(Record);
    return D.answer(abi::MailboxState::Idle);
  }
  if (Record.Kind == abi::Fault::Crossing)
    return D.answer(isLegalCrossing(Record, findArguments(D, Record))
                        ? abi::MailboxState::Suppressed
                        : abi::MailboxState::Idle);
  if (State == abi::MailboxState::Failed && wasShadowStale(Record))
    return D.answer(abi::MailboxState::Idle);

  const Report R = diagnose(D, Record);
  if (State == abi::MailboxState::Failed) {
    Reports.dieUnlessHidden({R}, &D);
    return D.answer(abi::MailboxState::Suppressed);
  }
  Reports.addRecovered(D.id().Serial, Record.Index, R);
  D.answer(abi::MailboxState::Idle);
}

void Sanitizer::reportDeviceFaults() {
  for (const std::shared_ptr<Device> &D : Known.allDevices()) {
    // In this order, a thread's dumps come before its report.
    const bool HasMail = D->readMailbox() != abi::MailboxState::Idle;
    if (DeviceDumps *Dumps = D->dumps())
      Dumps->print(Tracked.isEnabled());
    if (HasMail)
      readMailbox(*D);
  }
}

void Sanitizer::reportAfterWait() {
  reportDeviceFaults();
  for (const std::shared_ptr<Device> &D : Known.allDevices())
    if (Reports.hasRecovered(D->id().Serial))
      Reports.printRecovered(D->id().Serial, D->countRecoveredThreads());
}

bool Sanitizer::awaitKernels() {
  const std::vector<std::shared_ptr<Device>> All = Known.allDevices();
  const auto Results =
      std::make_shared<std::vector<std::atomic<cudaError_t>>>(All.size());
  const uint64_t LastPending = Pending.count();
  // A kernel may be waiting for the host, or never end.
  const bool AreIdle = finishesWithin(std::chrono::seconds(10), [All, Results] {
    for (size_t I = 0; I < All.size(); ++I)
      (*Results)[I] = All[I]->context().waitUntilIdle();
  });
  reportAfterWait();
  for (size_t I = 0; I < All.size(); ++I) {
    reportKernelFault((*Results)[I], All[I]->id().Serial, /*IsReturned=*/false);
    if (AreIdle)
      Pending.finish(All[I]->id().Serial, LastPending);
  }
  return AreIdle;
}

void Sanitizer::awaitLastKernels() {
  if (!awaitKernels())
    warn("a kernel is still running, and the rest of it goes unchecked");
}

void Sanitizer::finishKernels() {
  awaitLastKernels();
  if (options().DetectLeaks || options().TrackUnusedMemory)
    Foreign.dropAllStale();
  for (const std::shared_ptr<Device> &D : Known.allDevices()) {
    finishDevice(*D);
    if (options().DetectLeaks)
      for (Report &Leak : D->findHeapLeaks())
        EarlyLeaks.push_back(std::move(Leak));
  }
}

void Sanitizer::finishProcess() {
  reportDeviceFaults();
  bool SawUntracked = false;
  size_t DeviceBytes = 0;
  for (const std::shared_ptr<Device> &D : Known.allDevices()) {
    SawUntracked |= D->sawUntrackedMemory();
    DeviceBytes += options().Verbosity ? D->deviceBytes() : 0;
  }
  Tally.warnOfUnchecked();
  Blocks.print();
  if (SawUntracked && (Known.addedCount() == 0 || options().Verbosity))
    warn("kernels used memory whose bounds are unknown, such as another "
         "library's pool; overflows in it go unseen");
  if (options().Verbosity)
    note(std::to_string(Tally.checkedCount()) + " checked launches, " +
         std::to_string(Known.addedCount()) + " allocations, " +
         std::to_string(DeviceBytes >> 10) + " KiB of shadow");
  if (options().Verbosity && DirectLaunches)
    note(std::to_string(DirectLaunches) + " of the launches were direct");
  Unused.print();

  if (options().DetectLeaks) {
    std::vector<Report> Leaks = diagnoseLeaks(*Known.lock());
    Leaks.insert(Leaks.end(), EarlyLeaks.begin(), EarlyLeaks.end());
    Reports.dieUnlessHidden(Leaks);
  }
  Reports.filter().listUnusedSuppressions();
  Reports.finish();
  tools::exit();
}
