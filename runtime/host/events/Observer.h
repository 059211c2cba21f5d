// How a feature learns what the program does. It derives from Observer, and
// overrides the events that it needs.
//
// An event comes on the thread that made the call, so several may come at once.
// Unless its comment says otherwise, the runtime holds no lock that an observer
// could need; see support/LockOrder.h.

#ifndef CUDASAN_HOST_EVENTS_OBSERVER_H
#define CUDASAN_HOST_EVENTS_OBSERVER_H

#include "runtime/host/events/Events.h"
#include "runtime/host/events/StreamClocks.h"
#include "runtime/host/memory/AllocationRegistry.h"
#include "runtime/host/report/Reporter.h"

namespace cudasan {

// KernelObserver adds the events of loading, and ReportObserver of reporting.
class Observer : public KernelObserver, public ReportObserver {
public:
  // Memory.

  // The registry has just recorded the allocation. Memory from before a late
  // start, and that of a graph's explicit nodes, comes with no event.
  virtual void onAllocate(const Allocation &) {}
  // The program's call to free the allocation has been accepted.
  virtual void onFree(const Allocation &, const CallRecord &) {}
  // The allocation is being freed, and its contents can still be read. If
  // Stream is set, the free takes effect when that stream gets there. Memory
  // that cannot be quarantined comes with no event.
  virtual void onLifetimeEnd(const Allocation &, const CallRecord &,
                             const StreamInfo * /*Stream*/) {}
  // A copy or a fill is about to be given to CUDA.
  virtual void beforeCopy(const Transfer &, const CopyCall &) {}
  // CUDA has accepted it.
  virtual void onCopy(const Transfer &, const CopyCall &) {}
  // A function of cuBLAS or its like is about to run, and its operands are
  // valid.
  virtual void beforeLibraryCall(const LibraryCall &) {}
  // The function has returned.
  virtual void afterLibraryCall() {}

  // Launches. These come for kernels without checks too. They also come when a
  // kernel is put in a graph, with no LaunchEvent::Queue, and not when that
  // graph runs.

  // The last chance to post a change that the kernel must see.
  virtual void beforeLaunch(const LaunchEvent &) {}
  // The launch call has returned Result. The kernel may still be running.
  virtual void afterLaunch(const LaunchEvent &, cudaError_t /*Result*/) {}

  // Graphs.

  // A capture is about to begin while there is none, and the last has ended.
  virtual void onCaptureBegin() {}
  virtual void onCaptureEnd() {}
  // The executable graph has been instantiated. Its handle may be that of one
  // which was destroyed.
  virtual void onGraphDefine(cudaGraphExec_t, const GraphListing &) {}
  // It has been updated to the listed graph. Its nodes keep their first
  // handles, and stay disabled if they were.
  virtual void onGraphUpdate(cudaGraphExec_t, const GraphListing &) {}
  // Replays skip a node while it is disabled.
  virtual void onGraphNodeEnable(cudaGraphExec_t, cudaGraphNode_t,
                                 bool /*IsEnabled*/) {}
  // It has changed in a way that no event describes, or is about to be
  // destroyed.
  virtual void onGraphForget(cudaGraphExec_t) {}
  // The last chance to post a change that the graph's kernels must see.
  virtual void beforeGraphLaunch(const GraphLaunchEvent &) {}
  virtual void afterGraphLaunch(const GraphLaunchEvent &,
                                cudaError_t /*Result*/) {}

  // Records and waits.

  // Describing a stream costs calls to CUDA. So the runtime may leave out
  // onOrder events while no observer returns true here.
  virtual bool followsStreams() const { return false; }
  virtual void onOrder(const OrderEvent &) {}
  // The program has done something that may order any work before any other.
  virtual void onUnknownOrder() {}
  // The stream is about to get work that may wait for anything, and may tell
  // any thread how far the stream has got.
  virtual void onOpaqueWork(const StreamInfo &) { onUnknownOrder(); }
  // The program has waited for all work in the context of that serial.
  virtual void onDeviceIdle(uint64_t /*Context*/) {}

  // Faults. The failing kernel may be blocking the driver, so an observer of
  // these two events must make no CUDA call.

  // The runtime is looking at the device's mailbox, as it does every few
  // milliseconds and after each wait. Any report comes after the event.
  virtual void onPoll(Device &) {}
  // A check has failed, and the observer may add what it knows to the report.
  virtual void onFault(Device &, const abi::FaultRecord &, Report &) {}

  // The end.

  // The device is idle if it can be, and can be read for the last time.
  virtual void onDeviceEnd(Device &, DeviceEnd) {}
  // The program's static destructors have run, and CUDA may have shut down. The
  // last faults are reported between beforeExit and onExit. Neither event comes
  // if a report ends the process early.
  virtual void beforeExit() {}
  virtual void onExit() {}
};

// What a registered observer's constructor may take.
struct ObserverServices {
  AllocationRegistry &Registry;
  Reporter &Reports;
};

class ObserverFactory {
public:
  using Function = std::unique_ptr<Observer> (*)(const ObserverServices &);

  // Adds itself to the process's list.
  explicit ObserverFactory(Function Create) noexcept
      : Create(Create), Next(First) {
    First = this;
  }

  static std::vector<std::unique_ptr<Observer>>
  createAll(const ObserverServices &Services);

private:
  static inline const ObserverFactory *First = nullptr;
  const Function Create;
  const ObserverFactory *const Next;
};

// Adds an observer that the rest of the runtime never calls by name:
//
//   static const RegisterObserver<LaunchCounter> LaunchCounterRegistration;
//
// The runtime makes one T at start-up, from ObserverServices if T takes them,
// and never destroys it. T hears each event after the observers that
// core/Components.h lists. The order among registered observers is unspecified.
template <class T> class RegisterObserver : ObserverFactory {
public:
  RegisterObserver() noexcept : ObserverFactory(create) {}

private:
  static std::unique_ptr<Observer> create(const ObserverServices &Services) {
    if constexpr (std::is_constructible_v<T, const ObserverServices &>)
      return std::make_unique<T>(Services);
    else
      return std::make_unique<T>();
  }
};

} // namespace cudasan

#endif // CUDASAN_HOST_EVENTS_OBSERVER_H
