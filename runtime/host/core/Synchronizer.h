// Takes the calls that order work or wait for it, and makes the runtime's own
// waits.

#ifndef CUDASAN_HOST_CORE_SYNCHRONIZER_H
#define CUDASAN_HOST_CORE_SYNCHRONIZER_H

#include "runtime/host/core/FaultHandler.h"

namespace cudasan {

class Synchronizer {
public:
  Synchronizer(Components &Parts, FaultHandler &Faults)
      : Parts(Parts), Faults(Faults) {}

  // Each follows a call that succeeded; see OrderEvent. Stream is never null.
  void noteOrder(OrderEvent::Kind What, cudaStream_t Stream,
                 const void *Event = nullptr);
  void noteEventDone(const void *Event);
  // The program is doing something that may order any work before any other.
  void noteUnknownOrder();
  // Real gives Stream work that may wait for anything, such as a host function.
  cudaError_t enqueueOpaque(cudaStream_t Stream, RealCall Real);

  cudaError_t synchronizeDevice(RealCall Real);
  // Calls Wait. If that returns true, the work of the context with that serial
  // counts as finished, and its faults are reported.
  bool awaitContext(uint64_t Context, FunctionRef<bool()> Wait);
  // Waits for every device, and reports their faults. Returns false if they are
  // still busy after a bounded time.
  bool awaitKernels();

private:
  Components &Parts;
  FaultHandler &Faults;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_SYNCHRONIZER_H
