#include "runtime/host/core/Teardown.h"

#include "runtime/host/support/Output.h"

using namespace cudasan;

void Teardown::awaitLastKernels() {
  if (!Sync.awaitKernels())
    warn("a kernel is still running, and the rest of it goes unchecked");
}

// The device must outlive Real, which unmaps its mailbox.
cudaError_t Teardown::endDevice(const std::shared_ptr<Device> &Ended,
                                RealCall Real) {
  awaitLastKernels();
  Parts.Observers.notify(&Observer::onDeviceEnd, *Ended, DeviceEnd::Reset);
  // A reset does not free stream-ordered memory, so the quarantine must.
  Parts.StreamOrdered.drain(/*Waits=*/false);
  Sync.noteUnknownOrder();
  Parts.Registry.dropDevice(Ended->id().Handle);
  noteModuleUnload();
  Parts.Registry.flushShadow();
  return Real();
}

cudaError_t Teardown::resetDevice(RealCall Real) {
  const std::optional<ContextId> Id = Parts.Registry.backend().currentContext();
  if (const std::shared_ptr<Device> Current =
          Id ? Parts.Registry.findDevice(Id->Serial) : nullptr)
    return endDevice(Current, Real);
  // A context that has faulted may not give its ID.
  if (!Id)
    awaitLastKernels();
  return Real();
}

// At exit, CUDA's own handlers end contexts whose memory static destructors may
// yet free.
cudaError_t Teardown::destroyContext(void *Handle, RealCall Real) {
  for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices())
    if (D->id().Handle == Handle && !HasFinishedDevices)
      return endDevice(D, Real);
  return Real();
}

void Teardown::finishDevices() {
  HasFinishedDevices = true;
  awaitLastKernels();
  // Memory that other code has freed must not be listed.
  if (options().DetectLeaks || options().TrackUnusedMemory)
    Parts.Foreign.dropAllStale();
  for (const std::shared_ptr<Device> &D : Parts.Registry.allDevices())
    Parts.Observers.notify(&Observer::onDeviceEnd, *D, DeviceEnd::Exit);
}

void Teardown::finishProcess() {
  Parts.Observers.notify(&Observer::beforeExit);
  Faults.reportDeviceFaults();
  Parts.Observers.notify(&Observer::onExit);
  Parts.Unused.print();
  Parts.Leaks.reportLeaks();
  Parts.Reports.filter().listUnusedSuppressions();
  Parts.Reports.finish();
  Parts.Observers.onTerminate(nullptr, nullptr);
}
