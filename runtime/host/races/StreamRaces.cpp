// The order of work in streams, and the launches and copies there.

#include "runtime/host/races/StreamRaces.h"

#include "runtime/host/support/CurrentCall.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"
#include "runtime/host/support/Visibility.h"

#include <algorithm>

using namespace cudasan;
using namespace cudasan::races;

constexpr size_t MostUndecided = 1U << 14;

void StreamRaces::enable(uint32_t Traits) {
  if (Traits & abi::MayOverlapWork)
    MayOverlap = true;
  if (Traits & abi::RecoversFromStreamRaces)
    Races.allowRecovery();
  // A missing order proves nothing if an unseen call could have supplied it.
  if (SeesWholeProcess || options().AssumeAllSyncsSeen)
    IsEnabled = true;
  else if (!HasWarned.exchange(true))
    warn("cuda-stream is off, since other code may synchronize unseen; set "
         "assume_all_syncs_seen=1 to turn it on");
}

void StreamRaces::afterModuleBind(Device &D, KernelInfo &Info) {
  auto Kernel = std::make_unique<TracedKernel>();
  if (!Info.StreamTraitsVariable.Address ||
      !D.context().read(Info.StreamTraitsVariable.Address, &Kernel->Traits,
                        sizeof Kernel->Traits))
    return;
  if (Kernel->Traits & abi::HasTracedCopy)
    Kernel->Copy = D.findCopy(Info, abi::TracedSuffix);
  if (!D.features().find<TraceBuffers>())
    D.features().attach(std::make_unique<TraceBuffers>(D.context()));
  // A kernel that was checked through its PTX comes with no host object.
  enable(Kernel->Traits);
  Info.Features.attach(std::move(Kernel));
}

void StreamRaces::onAllocate(const Allocation &A) {
  if (IsEnabled && A.isReachedByHost())
    Host.add({A.Begin, A.end()});
}

void StreamRaces::onFree(const Allocation &A, const CallRecord &) {
  if (IsEnabled && A.isReachedByHost())
    Host.remove(A.Begin);
}

CallRecord StreamRaces::beginCall() {
  const CallRecord Call = {CurrentCall.Name, captureStack()};
  Clocks.setCause(Call);
  return Call;
}

StreamPoint StreamRaces::enqueue(const StreamInfo &S, CallRecord Call,
                                 const KernelInfo *Kernel) {
  Clocks.setCause(Call);
  const StreamPoint At = Clocks.enqueue(S);
  Races.log({At, Call, Kernel});
  FirstContext = FirstContext ? FirstContext : S.Context;
  HasSeveralContexts |= S.Context != FirstContext;
  if (!MayOverlap && (!S.IsLegacy || HasSeveralContexts))
    MayOverlap = true;
  if (!Budget.hasOverlap() && Clocks.hasUnordered(S))
    Budget.noteOverlap();
  return At;
}

OperationRef StreamRaces::createOperation(Operation::Kind What, CallRecord Call,
                                          const StreamInfo &S, StreamPoint At) {
  return std::make_shared<Operation>(
      Operation{What, Call, S, At, Registry.addedCount()});
}

void StreamRaces::suspect(Suspicion S) {
  if (!S.Earlier->IsRecording && !S.Later->IsRecording)
    Races.decide(S);
  else if (Undecided.size() < MostUndecided)
    Undecided.push_back(std::move(S));
  else
    Limits.insert(std::to_string(MostUndecided) +
                  " pairs of operations waited for a kernel's trace");
}

// Op is the latest work in its stream.
void StreamRaces::admit(const OperationRef &Op) {
  Pending.forEachUnordered(*Op, Clocks, [&](const OperationRef &Earlier) {
    suspect({Earlier, Op, Suspicion::Streams,
             Clocks.knownOf(Earlier->At.Stream, &Op->Stream)});
  });
  Pending.add(Op);
  if (Op->ReachesHost)
    Host.changeVersion();
  Host.setWatching(Pending.reachesHost());
  if (Undecided.size() >= MostUndecided / 2)
    collect(/*TakesAll=*/false);
}

// For work that S has just been given, before CUDA can start it.
void StreamRaces::applyFlags(const StreamInfo &S, uint32_t Flags) {
  if (Flags & abi::MayRelease) {
    Clocks.finish(S);
    Pending.dropFinished(Clocks);
    Host.setWatching(Pending.reachesHost());
  }
  if (Flags & abi::MayAcquire)
    Clocks.poll(S);
}

// Takes the footprints of recordings that have finished. Unless TakesAll is
// set, it leaves those that nothing has asked for yet.
void StreamRaces::collect(bool TakesAll) {
  std::unordered_set<const Operation *> Suspects;
  for (const Suspicion &S : Undecided)
    Suspects.insert({S.Earlier.get(), S.Later.get()});
  bool HasDelivered = false;
  Recordings.remove_if([&](const Unfinished &Each) {
    Operation &Op = *Each.Op;
    const bool IsSuspect = Suspects.count(&Op);
    const bool IsPast = Clocks.isFinished(Op.At);
    if (!(TakesAll || IsSuspect || IsPast) || !Each.Source->isFinished())
      return false;
    Op.IsRecording = false;
    if (IsSuspect || !IsPast) {
      Each.Source->deliver(Op);
      HasDelivered = true;
      // A pointer in device memory may have led the kernel there.
      if (!IsPast && !Op.ReachesHost && Host.isTouchedBy(Op.footprint()))
        Pending.noteReachesHost(Op);
    }
    return true;
  });
  if (!HasDelivered)
    return;
  Host.changeVersion();
  Host.setWatching(Pending.reachesHost());
  Pending.limitExtents();
  for (Suspicion &S : std::exchange(Undecided, {}))
    suspect(std::move(S));
}

// The host has learnt that some work is done.
void StreamRaces::noteProgress() {
  Pending.dropFinished(Clocks);
  Host.setWatching(Pending.reachesHost());
  if (!Recordings.empty())
    collect(/*TakesAll=*/false);
}

void StreamRaces::onOrder(const OrderEvent &E) {
  if (!IsEnabled)
    return;
  const Locked Lock(*this);
  const CallRecord Call = beginCall();
  Clocks.apply(E);
  if (E.What == OrderEvent::Record || E.What == OrderEvent::Wait)
    Races.log({Clocks.latest(*E.Stream), Call, nullptr});
  else if (E.What != OrderEvent::Enqueue)
    noteProgress();
}

void StreamRaces::onOpaqueWork(const StreamInfo &S) {
  if (!IsEnabled)
    return;
  const Locked Lock(*this);
  enqueue(S, beginCall());
  applyFlags(S, abi::MayAcquire | abi::MayRelease);
}

void StreamRaces::onUnknownOrder() {
  if (!IsEnabled)
    return;
  const Locked Lock(*this);
  beginCall();
  Clocks.finishAll();
  noteProgress();
}

void StreamRaces::onDeviceIdle(uint64_t Context) {
  if (!IsEnabled)
    return;
  const std::shared_ptr<Device> Idle = Registry.findDevice(Context);
  const Locked Lock(*this);
  beginCall();
  if (Idle)
    Clocks.finishContext(Idle->id().Handle);
  else
    Clocks.finishAll();
  noteProgress();
}

bool StreamRaces::reachesHost(const Hull &Bounds) {
  AddressRange Around;
  return Host.locate(Bounds.Read.Begin, Around) ||
         Host.locate(Bounds.Written.Begin, Around);
}

void StreamRaces::admitTransfer(const Transfer &T, CallRecord By,
                                const StreamInfo &S, StreamPoint At) {
  if (Clocks.mayFollowAnything(S))
    return;
  const OperationRef Op = createOperation(Operation::Copy, By, S, At);
  Op->Copied = T;
  Op->Bounds = Hull::of(T);
  Op->ReachesHost = reachesHost(Op->Bounds);
  admit(Op);
}

void StreamRaces::onCopy(const Transfer &T, const CopyCall &Call) {
  if (!IsEnabled)
    return;
  const std::optional<StreamInfo> S =
      Call.Stream ? Registry.backend().describeStream(Call.Stream)
                  : std::nullopt;
  const Locked Lock(*this);
  if (!S || S->Capture)
    return noteDefinition(T, Call);
  const CallRecord By = {Call.Name, captureStack()};
  admitTransfer(T, By, *S, enqueue(*S, By));
}

// This comes before the library's own calls, one of which may wait for the
// work.
void StreamRaces::beforeLibraryCall(const LibraryCall &Call) {
  const std::optional<StreamInfo> S =
      IsEnabled && Call.Stream ? Registry.backend().describeStream(Call.Stream)
                               : std::nullopt;
  if (!S || S->Capture)
    return;
  const Locked Lock(*this);
  const CallRecord By = {Call.Name, captureStack()};
  const StreamPoint At = enqueue(*S, By);
  for (const Operand &Each : Call)
    if (Each.IsDense) {
      Transfer T;
      (Each.Type == abi::AccessType::Read ? T.From : T.To) = Each.span();
      admitTransfer(T, By, *S, At);
    }
}

// A library's kernels wait for nothing in their own device; see Launcher.cpp.
// With several devices, a collective may order their streams.
uint32_t StreamRaces::flagsOf(const KernelInfo *Info) const {
  constexpr uint32_t Both = abi::MayAcquire | abi::MayRelease;
  if (!Info)
    return Both;
  if (const auto *Kernel = Info->Features.find<TracedKernel>())
    return Kernel->Traits & Both;
  return Info->isFromLibrary() && !HasSeveralContexts ? 0 : Both;
}

bool StreamRaces::reachesHost(const KernelInfo &Info, void *const *Arguments) {
  bool Reaches =
      Info.Features.find<TracedKernel>()->Traits & abi::MayUseManagedVariables;
  AddressRange Around;
  for (size_t I = 0; I < Info.ParameterSizes.size(); ++I)
    forEachPossiblePointer(
        Arguments[I], Info.ParameterSizes[I],
        [&](uint64_t Word) { Reaches = Reaches || Host.locate(Word, Around); });
  return Reaches;
}

// Null if the device has no buffer to spare.
KernelTrace *StreamRaces::startTrace(const OperationRef &Op, Device &On,
                                     const LaunchShape &Shape,
                                     bool IsDependent) {
  TraceBuffers &Buffers = *On.features().find<TraceBuffers>();
  if (Buffers.isExhausted())
    collect(/*TakesAll=*/true);
  const uint64_t Buffer = Buffers.take();
  if (!Buffer)
    return nullptr;
  auto Trace = std::make_shared<KernelTrace>(On, Buffer, Shape, IsDependent);
  Op->IsRecording = true;
  Recordings.push_back({Op, Trace, &On});
  ++TracedLaunches;
  SampledLaunches += Trace->isSample();
  return Trace.get();
}

void StreamRaces::beforeLaunch(const LaunchEvent &L) {
  // tryLaunch takes the launches of the other kernels.
  if (!IsEnabled || (L.Queue && L.Info && L.Info->StateAddress))
    return;
  const Locked Lock(*this);
  if (!L.Queue)
    return noteDefinition(L);
  enqueue(*L.Queue, {CurrentCall.Name, L.Where}, L.Info);
  applyFlags(*L.Queue, flagsOf(L.Info));
}

// A block of a cluster may learn from another that the wait is over.
static bool mayStartEarly(const LaunchAttributes &Attributes) {
  const cudaLaunchAttributeValue *Overlap =
      Attributes.find(cudaLaunchAttributeProgrammaticStreamSerialization);
  return Overlap && Overlap->programmaticStreamSerializationAllowed &&
         !Attributes.find(cudaLaunchAttributeClusterDimension);
}

bool StreamRaces::tryLaunch(const LaunchEvent &L, FunctionRef<void()> Prepare) {
  if (!IsEnabled || !L.Queue)
    return false;
  const StreamInfo &S = *L.Queue;
  const LaunchRequest &R = L.Request;
  const auto *Kernel = L.Info->Features.find<TracedKernel>();
  const TraceBudget::Place Place = {L.Info, L.Where, S.Id};
  const CallRecord Call = {CurrentCall.Name, L.Where};
  Locked Lock(*this);
  const OperationRef Preceding = mayStartEarly(R.Attributes)
                                     ? Pending.findLatest(Clocks.latest(S))
                                     : nullptr;
  const StreamPoint At = enqueue(S, Call, L.Info);
  Launches += Kernel && Kernel->mayRace();

  KernelTrace *Trace = nullptr;
  if (Kernel && Kernel->Copy && !IsExiting && Budget.allows(Place) &&
      (R.Arguments || L.Info->ParameterSizes.empty()) &&
      S.Context == L.On->id().Handle && !Clocks.mayFollowAnything(S)) {
    const OperationRef Op = createOperation(Operation::Kernel, Call, S, At);
    const bool IsDependent = Preceding && !Preceding->IsInGraph &&
                             Preceding->What == Operation::Kernel &&
                             (Kernel->Traits & abi::CanStartEarly);
    Op->Symbol = L.Info->Symbol;
    Op->ReachesHost = reachesHost(*L.Info, R.Arguments);
    if ((MayOverlap || Op->ReachesHost) &&
        Kernel->Copy->prepare(R.block(), R.DynamicSharedSize))
      Trace = startTrace(Op, *L.On, R.Shape, IsDependent);
    if (Trace) {
      Budget.spend(Place, threadCount(R.Shape));
      if (IsDependent)
        suspect({Preceding, Op, Suspicion::EarlyStart});
      admit(Op);
    }
  }
  applyFlags(S, flagsOf(L.Info));
  if (!Trace)
    return false;

  Lock.unlock();
  Prepare();
  std::vector<void *> Arguments =
      Trace->prepare(S, R.Arguments, L.Info->ParameterSizes.size());
  const bool IsLaunched =
      Kernel->Copy->launch(R.grid(), R.block(), Arguments.data(),
                           R.DynamicSharedSize, R.Stream, R.Attributes);
  std::unique_ptr<StreamEvent> Done = L.On->context().recordEvent(S.Handle);
  Lock.lock();
  Trace->finishAt(std::move(Done));
  TracedLaunches -= !IsLaunched;
  SampledLaunches -= !IsLaunched && Trace->isSample();
  return IsLaunched;
}

void StreamRaces::onDeviceEnd(Device &D, DeviceEnd Why) {
  if (!IsEnabled)
    return;
  const Locked Lock(*this);
  IsExiting |= Why == DeviceEnd::Exit;
  collect(/*TakesAll=*/false);
  Recordings.remove_if([&D](const Unfinished &Each) {
    if (Each.On == &D)
      Each.Op->IsRecording = false;
    return Each.On == &D;
  });
  if (Why == DeviceEnd::Exit)
    return;
  // All three may point to the device's kernels.
  Races.clearLog();
  NodeKernels.clear();
  Models.clear();
}

void StreamRaces::onExit() {
  const Locked Lock(*this);
  if (Pending.hasOverflowed())
    Limits.insert("the host had not waited for " +
                  std::to_string(History::MostOperations) +
                  " operations, or for " +
                  std::to_string(History::MostExtents) + " ranges of bytes");
  if (Clocks.hasOverflowed())
    Limits.insert(std::to_string(StreamClocks::MaxStreams) + " streams or " +
                  std::to_string(StreamClocks::MaxEvents) +
                  " events were in use at once");
  for (const std::string &Limit : Limits)
    warn("cuda-stream may have missed races, since " + Limit);
  if (Launches)
    saved::traces(Launches, TracedLaunches, SampledLaunches);
  if (Launches && (options().Verbosity ||
                   (Budget.hasOverlap() && TracedLaunches < Launches)))
    note("traced " + std::to_string(TracedLaunches) + " of " +
         std::to_string(Launches) + " launches for races between streams" +
         (SampledLaunches
              ? ", " + std::to_string(SampledLaunches) + " of them in part"
              : "") +
         " (trace_launches=" + std::to_string(options().TraceLaunches) + ")");
}
