// Runs the runtime's own kernels in the program's streams, in one context.

#ifndef CUDASAN_HOST_BACKEND_GPUTASKS_H
#define CUDASAN_HOST_BACKEND_GPUTASKS_H

#include "runtime/common/BackendContext.h"
#include "runtime/host/backend/GpuDriver.h"

namespace cudasan {

// The context must be current during each call.
class GpuTasks {
public:
  GpuTasks(const Driver &D, const ResultCheck &Check) : D(D), Check(Check) {}
  GpuTasks(const GpuTasks &) = delete;
  ~GpuTasks();

  bool load();
  void run(const abi::MarkTask &Task, CUstream Stream);
  void run(const abi::ViewTask &Task, CUstream Stream,
           const std::shared_ptr<const void> &Kept);

  // Whether the node runs a task, in any context. Copies of a graph count too.
  static bool isTaskNode(const Driver &D, CUgraphNode Node);

private:
  void launch(CUfunction Kernel, unsigned Blocks, unsigned Threads,
              const void *Task, CUstream Stream,
              const std::shared_ptr<const void> &Kept);
  void keepWith(CUgraph Graph, const std::shared_ptr<const void> &Kept);

  const Driver &D;
  const ResultCheck &Check;
  std::mutex LoadMutex;
  std::atomic<bool> IsLoaded = false;
  CUfunction MarkKernel = nullptr, ViewKernel = nullptr;
};

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_GPUTASKS_H
