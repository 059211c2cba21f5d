// Raises one device's stack and heap limits to make room for checks, and shows
// the program the values that it chose. Any thread may call it.

#ifndef CUDASAN_HOST_DEVICE_DEVICELIMITS_H
#define CUDASAN_HOST_DEVICE_DEVICELIMITS_H

#include "runtime/host/device/DeviceStack.h"
#include "runtime/host/device/HeapShadow.h"
#include "runtime/host/device/Pollers.h"
#include "runtime/host/support/FunctionRef.h"

#include <mutex>

namespace cudasan {

class DeviceLimits {
public:
  // CudaMutex is the device's lock, and Scratch the address of its
  // abi::Scratch.
  DeviceLimits(BackendContext &Context, std::mutex &CudaMutex,
               Pollers &RunningPollers, uint64_t Scratch);

  // The caller holds the device's lock for prepareFor and deviceBytes.
  void prepareFor(const KernelSymbols &Kernel);
  size_t deviceBytes() const { return Heap.deviceBytes(); }

  // The program's own value. Empty for a limit that the runtime never raises.
  std::optional<size_t> chosenLimit(cudaLimit Which);
  // The program has just set the limit.
  void noteChosenLimit(cudaLimit Which);
  // If the stack has been raised, gives CUDA that memory back for the length of
  // a call to Allocate. Otherwise does nothing.
  void lendStack(FunctionRef<void()> Allocate);

  void noteUncheckedLaunch() { Heap.noteUncheckedLaunch(); }
  std::vector<Report> findHeapLeaks();

private:
  void raiseStack();
  void publishRecursionLimit();

  DeviceStorage &Storage;
  std::mutex &CudaMutex;
  Pollers &RunningPollers;
  const uint64_t Scratch;
  HeapShadow Heap;
  DeviceStack ThreadStack;
  uint64_t PublishedRecursionLimit = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_DEVICELIMITS_H
