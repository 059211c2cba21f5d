#include "runtime/host/backend/GpuTasks.h"

#include "runtime/common/MarkTask.h"
#include "runtime/common/RegionViews.h"

#include <algorithm>
#include <set>

using namespace cudasan;

asm(".pushsection .rodata\n.balign 16\n"
    "TaskKernelsImage: .incbin \"" CUDASAN_TASK_KERNELS ".fatbin\"\n"
    "TaskKernelsPtx: .incbin \"" CUDASAN_TASK_KERNELS
    ".ptx\"\n.byte 0\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char TaskKernelsImage[],
    TaskKernelsPtx[];

namespace {
// The kernels of the tasks that have gone into a graph.
struct CapturedKernels {
  std::mutex Mutex;
  std::set<CUfunction> All;
};
} // namespace

static CapturedKernels &capturedKernels() {
  static auto *const Kernels = new CapturedKernels;
  return *Kernels;
}

GpuTasks::~GpuTasks() {
  const std::lock_guard Lock(capturedKernels().Mutex);
  for (CUfunction Kernel : {MarkKernel, ViewKernel})
    capturedKernels().All.erase(Kernel);
}

bool GpuTasks::isTaskNode(const Driver &D, CUgraphNode Node) {
  const std::lock_guard Lock(capturedKernels().Mutex);
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUDA_KERNEL_NODE_PARAMS Launch = {};
  return !capturedKernels().All.empty() &&
         D.cuGraphNodeGetType(Node, &Type) == CUDA_SUCCESS &&
         Type == CU_GRAPH_NODE_TYPE_KERNEL &&
         D.cuGraphKernelNodeGetParams(Node, &Launch) == CUDA_SUCCESS &&
         capturedKernels().All.count(Launch.func);
}

bool GpuTasks::load() {
  if (IsLoaded)
    return true;
  const std::lock_guard Lock(LoadMutex);
  CUmodule Module = nullptr;
  // A driver for CUDA 12 may refuse what CUDA 13's tools have made.
  IsLoaded = IsLoaded ||
             ((D.cuModuleLoadData(&Module, TaskKernelsImage) == CUDA_SUCCESS ||
               D.cuModuleLoadData(&Module, TaskKernelsPtx) == CUDA_SUCCESS) &&
              D.cuModuleGetFunction(&MarkKernel, Module,
                                    device::MarkKernelName) == CUDA_SUCCESS &&
              D.cuModuleGetFunction(&ViewKernel, Module,
                                    device::ViewKernelName) == CUDA_SUCCESS);
  return IsLoaded;
}

void GpuTasks::keepWith(CUgraph Graph,
                        const std::shared_ptr<const void> &Kept) {
  using Reference = std::shared_ptr<const void>;
  CUuserObject Object = nullptr;
  const auto Release = [](void *Held) {
    delete static_cast<Reference *>(Held);
  };
  if (Check(D.cuUserObjectCreate(&Object, new Reference(Kept), Release, 1,
                                 CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
            "create a graph's user object"))
    Check(
        D.cuGraphRetainUserObject(Graph, Object, 1, CU_GRAPH_USER_OBJECT_MOVE),
        "give a graph a user object");
}

void GpuTasks::launch(CUfunction Kernel, unsigned Blocks, unsigned Threads,
                      const void *Task, CUstream Stream,
                      const std::shared_ptr<const void> &Kept) {
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph Graph = nullptr;
  // The nodes that the stream's next one will follow.
  const auto FindTails = [&] {
    const CUgraphNode *Nodes = nullptr;
    const CUgraphEdgeData *Edges = nullptr;
    size_t Count = 0;
    D.cuStreamGetCaptureInfo(Stream, &Status, nullptr, &Graph, &Nodes, &Edges,
                             &Count);
    return Status == CU_STREAM_CAPTURE_STATUS_ACTIVE
               ? std::vector(Nodes, Nodes + Count)
               : std::vector<CUgraphNode>();
  };
  std::vector<CUgraphNode> Tails = FindTails();
  void *Arguments[] = {const_cast<void *>(Task)};
  if (!Check(D.cuLaunchKernel(Kernel, Blocks, 1, 1, Threads, 1, 1, 0, Stream,
                              Arguments, nullptr),
             "launch a kernel of the runtime's") ||
      Status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return;

  {
    const std::lock_guard Lock(capturedKernels().Mutex);
    capturedKernels().All.insert(Kernel);
  }
  if (Kept)
    keepWith(Graph, Kept);
  // The program's nodes come first, for a program that looks at the first tail.
  Tails.erase(
      std::remove_if(Tails.begin(), Tails.end(),
                     [this](CUgraphNode N) { return isTaskNode(D, N); }),
      Tails.end());
  for (CUgraphNode Own : FindTails())
    Tails.push_back(Own);
  Check(D.cuStreamUpdateCaptureDependencies(Stream, Tails.data(), nullptr,
                                            Tails.size(),
                                            CU_STREAM_SET_CAPTURE_DEPENDENCIES),
        "change a capture's dependencies");
}

void GpuTasks::run(const abi::MarkTask &Task, CUstream Stream) {
  constexpr uint64_t BlockSize = 256, MostBlocks = 4096;
  launch(MarkKernel,
         std::min(device::chunkCount(Task) / BlockSize + 1, MostBlocks),
         BlockSize, &Task, Stream, nullptr);
}

void GpuTasks::run(const abi::ViewTask &Task, CUstream Stream,
                   const std::shared_ptr<const void> &Kept) {
  launch(ViewKernel, 1, 1, &Task, Stream, Kept);
}
