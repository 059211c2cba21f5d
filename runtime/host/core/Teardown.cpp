#include "runtime/host/core/Teardown.h"

#include "runtime/host/support/Output.h"

using namespace cudasan;

void Teardown::awaitLastKernels() {
  if (!Sync.awaitKernels())
    warn("a kernel is still running, and the rest of it goes unchecked");
}

cudaError_t Teardown::resetDevice(RealCall Real) {
  AllocationRegistry &Registry = Parts.Registry;
  const std::optional<ContextId> Id = Registry.backend().currentContext();
  // The device must outlive the reset, which unmaps its mailbox.
  const std::shared_ptr<Device> Current =
      Id ? Registry.findDevice(Id->Serial) : nullptr;
  // A context that has faulted may not give its ID.
  if (Current || !Id)
    awaitLastKernels();
  if (Current) {
    Parts.Observers.notify(&Observer::onDeviceEnd, *Current, DeviceEnd::Reset);
    // A reset does not free stream-ordered memory, so the quarantine must.
    Parts.StreamOrdered.drain(/*Waits=*/false);
    Sync.noteUnknownOrder();
    Registry.dropDevice(Current->id().Handle);
    Registry.flushShadow();
  }
  return Real();
}

void Teardown::finishDevices() {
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
