#include "runtime/host/device/DeviceLimits.h"

#include "runtime/host/support/Output.h"

#include <utility>

using namespace cudasan;

DeviceLimits::DeviceLimits(BackendContext &Context, std::mutex &CudaMutex,
                           Pollers &RunningPollers, uint64_t Scratch)
    : Storage(Context), CudaMutex(CudaMutex), RunningPollers(RunningPollers),
      Scratch(Scratch), Heap(Context, Scratch + offsetof(abi::Scratch, Heap)),
      ThreadStack(Context) {}

void DeviceLimits::raiseStack() {
  if (RunningPollers.awaitAll())
    return ThreadStack.raise();
  static std::atomic_flag Warned;
  if (!Warned.test_and_set())
    warn("the device's stack cannot grow while a kernel may be waiting for "
         "later work, so deep recursion may overflow it; call "
         "cudaFuncGetAttributes on a recursive kernel before that one starts");
}

// Call it after anything that may have changed the stack's size.
void DeviceLimits::publishRecursionLimit() {
  const uint64_t Limit = ThreadStack.recursionLimit();
  if (std::exchange(PublishedRecursionLimit, Limit) == Limit)
    return;
  Storage.write(Scratch + offsetof(abi::Scratch, RecursionLimit), &Limit,
                sizeof Limit);
  Storage.finishWrites();
}

void DeviceLimits::prepareFor(const KernelSymbols &Kernel) {
  if (Kernel.UsesHeap)
    Heap.prepare();
  if (Kernel.StateAddress && ThreadStack.isTooLowFor(Kernel))
    raiseStack();
  publishRecursionLimit();
}

std::optional<size_t> DeviceLimits::chosenLimit(cudaLimit Which) {
  const std::lock_guard Lock(CudaMutex);
  if (Which == cudaLimitStackSize)
    return ThreadStack.chosen();
  if (Which == cudaLimitMallocHeapSize)
    return Heap.chosenLimit();
  return std::nullopt;
}

// Raises the limit again now, so that the next launch need not wait for the
// device.
void DeviceLimits::noteChosenLimit(cudaLimit Which) {
  const std::lock_guard Lock(CudaMutex);
  if (Which == cudaLimitMallocHeapSize)
    Heap.noteChoice();
  if (Which == cudaLimitStackSize && ThreadStack.noteChoice())
    raiseStack();
  publishRecursionLimit();
}

void DeviceLimits::lendStack(FunctionRef<void()> Allocate) {
  const std::lock_guard Lock(CudaMutex);
  if (RunningPollers.hasAny() || !ThreadStack.restore())
    return;
  Allocate();
  ThreadStack.raise();
  publishRecursionLimit();
}

std::vector<Report> DeviceLimits::findHeapLeaks() {
  const std::lock_guard Lock(CudaMutex);
  return Heap.findLeaks();
}
