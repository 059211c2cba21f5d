// Takes the reset of a device and the end of the process, at which the last
// faults are reported and the features print their totals.

#ifndef CUDASAN_HOST_CORE_TEARDOWN_H
#define CUDASAN_HOST_CORE_TEARDOWN_H

#include "runtime/host/core/Synchronizer.h"

namespace cudasan {

class Teardown {
public:
  Teardown(Components &Parts, FaultHandler &Faults, Synchronizer &Sync)
      : Parts(Parts), Faults(Faults), Sync(Sync) {}

  // Real resets the current device.
  cudaError_t resetDevice(RealCall Real);
  // Real destroys the context with that handle, or resets it.
  cudaError_t destroyContext(void *Handle, RealCall Real);

  // Gives running kernels a bounded time to finish or fail.
  void awaitLastKernels();
  // Call it at exit, while CUDA still works. It awaits the kernels, and then
  // ends each device.
  void finishDevices();
  // Call it after the program's static destructors. If there has been a report,
  // it ends the process.
  void finishProcess();

private:
  cudaError_t endDevice(const std::shared_ptr<Device> &Ended, RealCall Real);

  Components &Parts;
  FaultHandler &Faults;
  Synchronizer &Sync;
  std::atomic<bool> HasFinishedDevices = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_TEARDOWN_H
