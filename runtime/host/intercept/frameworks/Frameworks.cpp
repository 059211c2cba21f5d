#include "runtime/host/intercept/frameworks/Frameworks.h"

using namespace cudasan;

void cudasan::hookFrameworks() {
  static std::mutex Mutex;
  static std::atomic<uint64_t> SeenLoads;
  const uint64_t Loads = countLoads();
  if (SeenLoads == Loads || isForkedChild())
    return;
  const std::lock_guard Lock(Mutex);
  hookPyTorch();
  hookCuPy();
  SeenLoads = Loads;
}

Framework cudasan::addFramework(const char *Name) {
  // One segment holds the inputs and outputs of many kernels.
  sanitizer().Uninit.noteUnseenWriter(Name);
  return sanitizer().Pools.addFramework(Name);
}

void cudasan::handOutTensor(const Framework &By, Span Tensor,
                            uint64_t BlockSize,
                            const FunctionRef<cudaStream_t()> *FindStream) {
  if (isForkedChild())
    return;
  const StackTrace Where = captureUserStack();
  sanitizer().Pools.handOut(By, Tensor, BlockSize, Where);
  if (FindStream)
    sanitizer().Poison.handOut(Tensor, Where, [FindStream] {
      cudaStream_t Stream = (*FindStream)();
      return Stream ? Stream : cudaStreamLegacy;
    });
}

void cudasan::takeBackTensor(const Framework &By, uint64_t Begin) {
  if (!isForkedChild())
    sanitizer().Pools.takeBack(By, Begin);
}
