// The order of work in streams, and the calls on streams and events.

#include "runtime/cpu/api/Stream.h"

#include <algorithm>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

Stream::~Stream() {
  leaveCapture(*this);
  if (areDone({Last}))
    Owner.BlockingTails.erase(serial());
}

TaskList Stream::predecessors() const {
  TaskList Tasks = {Last};
  if (isLegacy()) {
    forbidBlockingCapturesOn(Owner);
    for (const auto &[Serial, Tail] : Owner.BlockingTails)
      Tasks.push_back(Tail);
  } else if (isBlocking() && Owner.LegacyStream) {
    Tasks.push_back(at(Owner.LegacyStream).Last);
  }
  return Tasks;
}

void Stream::append(const TaskRef &T) {
  Last = T;
  if (isLegacy())
    Owner.BlockingTails.clear();
  else if (isBlocking())
    Owner.BlockingTails[serial()] = T;
}

void Stream::forbidCapture() const {
  if (Capturing)
    Capturing->invalidate(cudaErrorStreamCaptureUnsupported);
}

void Stream::submit(const OperationRef &Op) {
  if (Capturing)
    captureOperation(*this, Op);
  else
    append(Op->schedule(Owner, predecessors()));
}

void Stream::submitHidden(const OperationRef &Op) {
  if (Capturing)
    captureHidden(*this, Op);
  else
    submit(Op);
}

void Stream::submitAndWait(const SimpleOperation &Op) {
  forbidCapture();
  Device &D = Owner;
  const TaskRef T = addCallerTask(D, predecessors(), Op.work(D));
  append(T);
  runOnCaller(T);
  D.requireHealthy();
}

Stream &api::streamFor(cudaStream_t Handle) {
  if (!Handle)
    Handle = callingThread().HasOwnDefaultStream ? cudaStreamPerThread
                                                 : cudaStreamLegacy;
  if (Handle == cudaStreamLegacy || Handle == cudaStreamPerThread) {
    Device &D = currentDevice();
    cudaStream_t &Default = Handle == cudaStreamLegacy
                                ? D.LegacyStream
                                : D.ThreadStreams[callingThread().Serial];
    if (!Default)
      Default = (new Stream(D, cudaStreamDefault))->handle();
    Handle = Default;
  }
  Stream &S = Stream::at(Handle);
  S.Owner.requireHealthy();
  return S;
}

void api::destroyStreamsAndEvents(const Device &D) {
  for (const Stream *S : Object::all<Stream>())
    if (&S->Owner == &D)
      delete S;
  for (const Event *E : Object::all<Event>())
    if (&E->Owner == &D)
      delete E;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *Result, unsigned Flags,
                                         int Priority) {
  return call([&] {
    require(Result && !(Flags & ~cudaStreamNonBlocking));
    Device &D = currentDevice();
    auto *S = new Stream(D, Flags);
    S->Attributes[cudaStreamAttributePriority].priority =
        std::clamp(Priority, GreatestStreamPriority, 0);
    *Result = S->handle();
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *Result, unsigned Flags) {
  return cudaStreamCreateWithPriority(Result, Flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *Result) {
  return cudaStreamCreateWithFlags(Result, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t Handle) {
  const cudaError_t Result =
      call([&] { Stream::at(Handle).Owner.requireHealthy(); });
  return Result == cudaSuccess ? callDriver("cuStreamDestroy_v2", Handle)
                               : Result;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *Least, int *Greatest) {
  return call([&] {
    setIfWanted(Least, 0);
    setIfWanted(Greatest, GreatestStreamPriority);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t Handle, int *Priority) {
  return call([&] {
    deref(Priority) =
        streamFor(Handle).Attributes[cudaStreamAttributePriority].priority;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t Handle, unsigned *Flags) {
  return call([&] { deref(Flags) = streamFor(Handle).Flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t Handle, unsigned long long *Id) {
  return call([&] { deref(Id) = streamFor(Handle).serial(); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t Handle, int *Ordinal) {
  return call([&] { deref(Ordinal) = streamFor(Handle).Owner.Ordinal; });
}

static cudaStreamAttrValue &streamAttribute(cudaStream_t Handle,
                                            cudaStreamAttrID Id) {
  require(Id == cudaStreamAttributeAccessPolicyWindow ||
          Id == cudaStreamAttributeSynchronizationPolicy ||
          Id == cudaStreamAttributePriority ||
          Id == cudaStreamAttributeMemSyncDomainMap ||
          Id == cudaStreamAttributeMemSyncDomain);
  return streamFor(Handle).Attributes[Id];
}

cudaError_t cudaStreamGetAttribute(cudaStream_t Handle, cudaStreamAttrID Id,
                                   cudaStreamAttrValue *Value) {
  return call([&] { deref(Value) = streamAttribute(Handle, Id); });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t Handle, cudaStreamAttrID Id,
                                   const cudaStreamAttrValue *Value) {
  return call([&] { streamAttribute(Handle, Id) = deref(Value); });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t To, cudaStream_t From) {
  return call([&] { streamFor(To).Attributes = streamFor(From).Attributes; });
}

namespace {
// What a call that waits or asks is about.
struct Milestone {
  const Device &Owner;
  TaskList Tasks;
};
} // namespace

static Milestone milestoneOf(cudaStream_t Handle) {
  const Stream &S = streamFor(Handle);
  S.forbidCapture();
  return {S.Owner, S.isLegacy() ? S.predecessors() : TaskList{S.Last}};
}

static Milestone milestoneOf(cudaEvent_t Handle) {
  const Event &E = Event::at(Handle);
  E.Owner.requireHealthy();
  if (const auto C = E.CapturedIn.lock())
    C->invalidate(cudaErrorCapturedEvent);
  require(!E.IsCaptured);
  return {E.Owner, {E.Recorded}};
}

template <class Handle> static cudaError_t synchronize(Handle H) {
  return call([&] {
    const Milestone M = milestoneOf(H);
    waitUntil([&M] { return areDone(M.Tasks); });
    M.Owner.requireHealthy();
  });
}

// Not being ready is no error, so cudaGetLastError does not hear of it.
template <class Handle> static cudaError_t query(Handle H) {
  bool IsReady = true;
  const cudaError_t Result =
      call([&] { IsReady = areDone(milestoneOf(H).Tasks); });
  if (IsReady)
    return Result;
  // A program that polls competes with its kernels for the cores.
  std::this_thread::yield();
  return cudaErrorNotReady;
}

cudaError_t cudaStreamSynchronize(cudaStream_t S) { return synchronize(S); }
cudaError_t cudaEventSynchronize(cudaEvent_t E) { return synchronize(E); }
cudaError_t cudaStreamQuery(cudaStream_t S) { return query(S); }
cudaError_t cudaEventQuery(cudaEvent_t E) { return query(E); }

static void callProgram(const std::function<void()> &Callback) {
  const Unlocked Scope;
  callingThread().IsInCallback = true;
  Callback();
  callingThread().IsInCallback = false;
}

void HostCall::run(Device &) const {
  callProgram([this] { Parameters.fn(Parameters.userData); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t Handle, cudaHostFn_t Function,
                               void *Data) {
  return call([&] {
    streamFor(Handle).submit(
        std::make_shared<HostCall>(cudaHostNodeParams{Function, Data}));
  });
}

// Unlike a host function, it is called even after a kernel has failed.
cudaError_t cudaStreamAddCallback(cudaStream_t Handle,
                                  cudaStreamCallback_t Callback, void *Data,
                                  unsigned Flags) {
  return call([&] {
    Stream &S = streamFor(Handle);
    require(Callback && Flags == 0);
    S.forbidCapture();
    S.append(addTask(S.Owner, S.predecessors(), [=, &D = S.Owner] {
      callProgram([&, Status = D.Fault] { Callback(Handle, Status, Data); });
    }));
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *Result, unsigned Flags) {
  return call([&] {
    require(Result &&
            !(Flags & ~(cudaEventBlockingSync | cudaEventDisableTiming |
                        cudaEventInterprocess)));
    require(!(Flags & cudaEventInterprocess) ||
            (Flags & cudaEventDisableTiming));
    Device &D = currentDevice();
    *Result = (new Event(D, Flags))->handle();
  });
}

cudaError_t cudaEventCreate(cudaEvent_t *Result) {
  return cudaEventCreateWithFlags(Result, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t Handle) {
  return call([&] {
    Event::at(Handle).Owner.requireHealthy();
    delete &Event::at(Handle);
  });
}

EventOperation::EventOperation(cudaEvent_t Handle) : Handle(Handle) {
  Event::at(Handle);
}

// A graph may outlive its events.
TaskRef EventRecord::schedule(Device &D, const TaskList &After) const {
  TaskRef Marker = addTask(D, After);
  if (auto *E = Object::find<Event>(Handle)) {
    E->Recorded = Marker;
    E->IsCaptured = false;
    E->CapturedIn.reset();
  }
  return Marker;
}

TaskRef EventWait::schedule(Device &D, const TaskList &After) const {
  TaskList All = After;
  if (const auto *E = Object::find<Event>(Handle))
    All.push_back(E->Recorded);
  return addTask(D, All);
}

void api::recordEvent(Event &E, Stream &S) {
  require(&E.Owner == &S.Owner, cudaErrorInvalidResourceHandle);
  if (!S.Capturing)
    return S.submit(std::make_shared<EventRecord>(E.handle()));
  require(!S.Capturing->IsInvalidated, cudaErrorStreamCaptureInvalidated);
  E.Recorded = nullptr;
  E.IsCaptured = true;
  E.CapturedIn = S.Capturing;
  E.CaptureTails = S.CaptureTails;
  E.HiddenTails = S.HiddenTails;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t Handle, cudaStream_t In,
                                     unsigned Flags) {
  return call([&] {
    Stream &S = streamFor(In);
    require(!(Flags & ~cudaEventRecordExternal));
    if (!Flags)
      return recordEvent(Event::at(Handle), S);
    require(S.Capturing != nullptr, cudaErrorIllegalState);
    S.submit(std::make_shared<EventRecord>(Handle));
  });
}

cudaError_t cudaEventRecord(cudaEvent_t Handle, cudaStream_t In) {
  return cudaEventRecordWithFlags(Handle, In, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t In, cudaEvent_t Handle,
                                unsigned Flags) {
  return call([&] {
    Stream &S = streamFor(In);
    const Event &E = Event::at(Handle);
    require(!(Flags & ~cudaEventWaitExternal));
    require(!Flags || S.Capturing, cudaErrorIllegalState);
    if (!Flags && (S.Capturing || E.IsCaptured))
      return waitInCapture(S, E);
    S.submit(std::make_shared<EventWait>(Handle));
  });
}

cudaError_t cudaEventElapsedTime(float *Milliseconds, cudaEvent_t Start,
                                 cudaEvent_t End) {
  bool IsReady = true;
  const cudaError_t Result = call([&] {
    require(Milliseconds);
    TaskList Marks;
    for (cudaEvent_t Handle : {Start, End}) {
      Marks.push_back(milestoneOf(Handle).Tasks.front());
      const Event &E = Event::at(Handle);
      require(E.Recorded && !(E.Flags & cudaEventDisableTiming) &&
                  &E.Owner == &Event::at(Start).Owner,
              cudaErrorInvalidResourceHandle);
    }
    IsReady = areDone(Marks);
    if (IsReady)
      *Milliseconds = std::chrono::duration<float, std::milli>(
                          Marks[1]->FinishTime - Marks[0]->FinishTime)
                          .count();
  });
  return IsReady ? Result : cudaErrorNotReady;
}
