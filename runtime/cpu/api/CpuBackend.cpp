// The CPU device's side of the sanitizer's seam. libcudasan.so calls it without
// the mutex.

#include "runtime/cpu/api/Graph.h"

#include "runtime/abi/Device.h"
#include "runtime/common/Backend.h"
#include "runtime/common/MarkTask.h"
#include "runtime/common/RegionViews.h"
#include "runtime/cpu/simt/Grid.h"

#include <algorithm>
#include <cstring>

using namespace cudasan::cpu::api;

// Returns whether Body succeeded. The program's last error stays as it was.
template <class Function> static bool callQuietly(Function Body) {
  return callFor(Client::Sanitizer, [&] { return call(Body); }) == cudaSuccess;
}

static void listKernelsOf(const Graph &G, cudasan::GraphListing &Into) {
  for (const auto &N : G.Nodes)
    if (N->Child)
      listKernelsOf(*N->Child, Into);
    else if (N->type() == cudaGraphNodeTypeKernel)
      Into.Kernels[N->handle()] = N->as<Launch>().Parameters.func;
}

static cudasan::GraphNode describeNode(const Node &N) {
  using cudasan::GraphNode;
  GraphNode Found = {N.handle()};
  for (const Node *Earlier : N.Dependencies)
    Found.After.push_back(Earlier->handle());
  const auto SideOf = [](const Region &R) {
    return GraphNode::Side{addressOf(R.Begin), R.Pitch, R.SlicePitch};
  };
  const Operation *Op = N.Op.get();
  if (N.Child) {
    Found.Child = N.Child->handle();
  } else if (const auto *L = dynamic_cast<const Launch *>(Op)) {
    const cudaKernelNodeParams &P = L->Parameters;
    Found.What = GraphNode::Kernel;
    Found.Launch = {P.func, P.gridDim, P.blockDim, P.sharedMemBytes,
                    L->IsCooperative ? nullptr : P.kernelParams};
  } else if (const auto *C = dynamic_cast<const Copy *>(Op)) {
    Found.What = GraphNode::Copy;
    Found.To = SideOf(C->To);
    Found.From = SideOf(C->From);
    Found.Size = C->Parameters.extent;
  } else if (const auto *F = dynamic_cast<const Fill *>(Op)) {
    Found.What = GraphNode::Copy;
    Found.To = SideOf(F->To);
    Found.Size = {F->Parameters.width * F->Parameters.elementSize,
                  F->Parameters.height, F->Depth};
  } else if (const auto *E = dynamic_cast<const EventOperation *>(Op)) {
    Found.What = N.type() == cudaGraphNodeTypeWaitEvent ? GraphNode::Wait
                                                        : GraphNode::Record;
    Found.Event = E->Handle;
  } else if (N.type() == cudaGraphNodeTypeHost) {
    Found.What = GraphNode::Opaque;
  }
  return Found;
}

template <class Kind, class... Parameters>
static bool submitHidden(cudaStream_t In, const Parameters &...Arguments) {
  return callQuietly([&] {
    streamFor(In).submitHidden(std::make_shared<Kind>(Arguments...));
  });
}

namespace {
struct WaitForTask final : Operation {
  explicit WaitForTask(TaskRef Awaited) : Awaited(std::move(Awaited)) {}

  TaskRef schedule(Device &D, const TaskList &After) const override {
    TaskList All = After;
    All.push_back(Awaited);
    return addTask(D, All);
  }

  const TaskRef Awaited;
};

class CpuStreamEvent final : public cudasan::StreamEvent {
public:
  explicit CpuStreamEvent(cudaStream_t Handle) {
    callQuietly([&] {
      Stream &S = streamFor(Handle);
      S.submitHidden(std::make_shared<Operation>());
      Marker = S.Last;
    });
  }

  bool isReached(bool Waits) override {
    return callQuietly([&] {
      if (Waits)
        waitUntil([this] { return areDone({Marker}); });
      require(areDone({Marker}));
    });
  }

  void holdUp(cudaStream_t In) override {
    submitHidden<WaitForTask>(In, Marker);
  }

private:
  TaskRef Marker;
};

struct StridedFill final : SimpleOperation {
  StridedFill(uint64_t FirstByte, size_t Stride, size_t Count, uint8_t Value)
      : FirstByte(FirstByte), Stride(Stride), Count(Count), Value(Value) {}

  void run(Device &) const override {
    for (size_t I = 0; I < Count; ++I)
      *reinterpret_cast<volatile uint8_t *>(FirstByte + I * Stride) = Value;
  }

  const uint64_t FirstByte;
  const size_t Stride, Count;
  const uint8_t Value;
};

// The program's own fills may not reach the sanitizer's memory.
struct Clear final : SimpleOperation {
  Clear(uint64_t Begin, size_t Size) : Begin(Begin), Size(Size) {}

  void run(Device &) const override {
    std::memset(reinterpret_cast<void *>(Begin), 0, Size);
  }

  const uint64_t Begin;
  const size_t Size;
};

struct RunMarkTask final : SimpleOperation {
  explicit RunMarkTask(const cudasan::abi::MarkTask &Work) : Work(Work) {}

  void run(Device &) const override {
    const Unlocked Scope;
    cudasan::device::runTask(Work, 0, 1);
  }

  const cudasan::abi::MarkTask Work;
};

struct RunViewTask final : SimpleOperation {
  RunViewTask(const cudasan::abi::ViewTask &Work,
              std::shared_ptr<const void> Kept)
      : Work(Work), Kept(std::move(Kept)) {}

  void run(Device &) const override { cudasan::device::runTask(Work); }

  const cudasan::abi::ViewTask Work;
  const std::shared_ptr<const void> Kept;
};

class CpuKernelCopy final : public cudasan::KernelCopy {
public:
  CpuKernelCopy(const void *Original, const void *Own)
      : Original(Original), Own(Own) {}

  void *prepare(dim3, size_t) override {
    return callQuietly([&] {
      const Device &D = currentDevice();
      kernelFor(Own)->settingsOn(D) = kernelFor(Original)->settingsOn(D);
    })
               ? const_cast<void *>(Own)
               : nullptr;
  }

  bool launch(dim3 Grid, dim3 Block, void **Arguments, size_t Shared,
              cudaStream_t In, cudasan::LaunchAttributes How) override {
    return prepare(Block, Shared) && callQuietly([&] {
             launchKernel({Grid, Block, Shared, In,
                           const_cast<cudaLaunchAttribute *>(How.First),
                           How.Count},
                          Own, Arguments);
           });
  }

private:
  const void *Original, *Own;
};

class CpuContext final : public cudasan::BackendContext {
public:
  explicit CpuContext(Device &D) : D(D) {}

  uint64_t allocate(size_t Size) override {
    const uint64_t Address = allocateOnDevice(Size);
    if (Address)
      std::memset(reinterpret_cast<void *>(Address), 0, Size);
    return Address;
  }

  uint64_t allocateOnDevice(size_t Size) override {
    uint64_t Address = 0;
    callQuietly([&] {
      Address =
          cudasan::cpu::api::allocate(D, MemoryKind::Sanitizer, Size).Begin;
    });
    return Address;
  }

  size_t freeBytes() override {
    const std::lock_guard Lock(apiMutex());
    return configuration().DeviceMemorySize - D.UsedMemory;
  }

  void fill(uint64_t Address, uint32_t Word, size_t Count) override {
    std::fill_n(reinterpret_cast<uint32_t *>(Address), Count, Word);
  }

  void write(uint64_t Address, const void *Data, size_t Size) override {
    const std::lock_guard Lock(apiMutex());
    std::memcpy(locateOn(D, Address), Data, Size);
  }

  void finishWrites() override {}
  bool samplesBlocks() override { return false; }
  // The device's own code runs on a thread's stack too.
  size_t usableStack(size_t Limit) override {
    return cudasan::cpu::stackSizeFor(Limit) - (64 << 10);
  }

  uint64_t mapHostMemory(void *Memory, size_t) override {
    return addressOf(Memory);
  }

  cudasan::KernelSymbols describe(void *Handle) override {
    cudasan::KernelSymbols Info;
    callQuietly([&] {
      const auto K = kernelFor(Handle);
      const uint32_t *Sizes = K->Code->ParameterSizes;
      Info.Symbol = K->Symbol;
      Info.ParameterSizes.assign(Sizes, Sizes + K->Code->ParameterCount);
      findKernelVariables(Info, [&](const std::string &Name) {
        const auto *Found = findVariable(*K->Module, Name);
        return Found ? cudasan::ModuleVariable{addressOf(Found->Address),
                                               Found->Size}
                     : cudasan::ModuleVariable();
      });
    });
    return Info;
  }

  std::unique_ptr<cudasan::KernelCopy>
  findCopy(void *Handle, const std::string &Symbol) override {
    const void *Own = nullptr;
    callQuietly([&] { Own = registerSibling(*kernelFor(Handle), Symbol); });
    return Own ? std::make_unique<CpuKernelCopy>(Handle, Own) : nullptr;
  }

  bool read(uint64_t Address, void *Data, size_t Size) override {
    const std::lock_guard Lock(apiMutex());
    if (const Allocation *A = findAllocation(Address);
        A && A->Kind == MemoryKind::Mapped &&
        !isMappedWith(Address, Size, cudaMemAccessFlagsProtRead))
      return false;
    std::memcpy(Data, reinterpret_cast<const void *>(Address), Size);
    return true;
  }

  size_t limit(cudaLimit Which) override {
    const std::lock_guard Lock(apiMutex());
    return D.Limits[Which];
  }

  bool setLimit(cudaLimit Which, size_t Bytes) override {
    return callQuietly([&] {
      require(Which != cudaLimitMallocHeapSize || !D.Heap);
      D.Limits[Which] = Bytes;
    });
  }

  bool synchronizeLikeFree() override {
    return callQuietly([&] {
      forbidUnsafeCall();
      waitForDevice(D);
      D.requireHealthy();
    });
  }

  void release(uint64_t Address, bool) override {
    callQuietly([&] {
      freeWhenIdle(claimedAllocationAt(reinterpret_cast<void *>(Address)));
    });
  }

  cudaError_t waitUntilIdle() override {
    callQuietly([&] { waitForDevice(D); });
    const std::lock_guard Lock(apiMutex());
    return D.Fault;
  }

  void releaseWithoutWaiting(uint64_t Address) override {
    const std::lock_guard Lock(apiMutex());
    if (Allocation *A = findAllocation(Address); A && A->isClaimed())
      A->disclaim();
  }

  void fillStrided(uint64_t FirstByte, size_t Stride, size_t Count,
                   uint8_t Value, cudaStream_t In) override {
    submitHidden<StridedFill>(In, FirstByte, Stride, Count, Value);
  }

  bool fillInStream(uint64_t Address, uint32_t Word, size_t Count,
                    cudaStream_t In) override {
    return submitHidden<Fill>(
        In, cudaMemsetParams{reinterpret_cast<void *>(Address), 0, Word,
                             sizeof Word, Count, 1});
  }

  void clearInStream(uint64_t Address, size_t Size, cudaStream_t In) override {
    submitHidden<Clear>(In, Address, Size);
  }

  void runMarkTask(const cudasan::abi::MarkTask &Work,
                   cudaStream_t In) override {
    if (In)
      submitHidden<RunMarkTask>(In, Work);
    else
      cudasan::device::runTask(Work, 0, 1);
  }

  void runViewTask(const cudasan::abi::ViewTask &Work, cudaStream_t In,
                   const std::shared_ptr<const void> &Kept) override {
    submitHidden<RunViewTask>(In, Work, Kept);
  }

  bool isIdle(cudaStream_t In) override {
    bool IsIdle = true;
    callQuietly([&] { IsIdle = areDone({streamFor(In).Last}); });
    return IsIdle;
  }

  std::unique_ptr<cudasan::StreamEvent> recordEvent(cudaStream_t In) override {
    return std::make_unique<CpuStreamEvent>(In);
  }

  int ordinal() override { return D.Ordinal; }

  bool hasFaulted() override {
    const std::lock_guard Lock(apiMutex());
    return D.Fault == cudaErrorIllegalAddress;
  }

private:
  Device &D;
};

class CpuBackend final : public cudasan::Backend {
public:
  std::optional<cudasan::ContextId> currentContext() override {
    std::optional<cudasan::ContextId> Id;
    callQuietly([&] {
      if (Device &D = selectedDevice(); D.Serial != 0)
        Id = {&D, D.Serial};
    });
    return Id;
  }

  std::unique_ptr<cudasan::BackendContext>
  open(cudasan::ContextId Context) override {
    return std::make_unique<CpuContext>(*static_cast<Device *>(Context.Handle));
  }

  void *loadKernel(const cudasan::abi::CudaRuntime &Runtime,
                   const void *HostFunction) override {
    if (callQuietly([&] {
          currentDevice();
          kernelFor(HostFunction);
        }))
      return const_cast<void *>(HostFunction);
    // Only another runtime can know a kernel that this one does not.
    const cudaError_t Before = callingThread().LastError;
    cudaFunction_t Function = nullptr;
    if (Runtime.GetFuncBySymbol(&Function, HostFunction) == cudaSuccess)
      fatal("the program is linked with both the CPU device and NVIDIA's CUDA "
            "runtime; link all of it with -fcudasan-device=cpu, or none");
    callingThread().LastError = Before;
    return nullptr;
  }

  void listKernels(cudaGraph_t Handle, cudasan::GraphListing &Into) override {
    callQuietly([&] { listKernelsOf(Graph::at(Handle), Into); });
  }

  std::vector<cudasan::GraphNode> listNodes(cudaGraph_t Handle) override {
    std::vector<cudasan::GraphNode> Nodes;
    callQuietly([&] {
      for (const auto &N : Graph::at(Handle).Nodes)
        Nodes.push_back(describeNode(*N));
    });
    return Nodes;
  }

  std::pair<cudaGraph_t, cudaGraphNode_t>
  lastCaptured(cudaStream_t Handle) override {
    std::pair<cudaGraph_t, cudaGraphNode_t> Last;
    callQuietly([&] {
      if (const Stream &S = streamFor(Handle);
          S.Capturing && S.CaptureTails.size() == 1)
        Last = {S.Capturing->Target, *S.CaptureTails.begin()};
    });
    return Last;
  }

  std::optional<cudasan::KernelNode>
  describeReplaceableNode(cudaGraphNode_t Handle) override {
    std::optional<cudasan::KernelNode> Found;
    callQuietly([&] {
      const cudaKernelNodeParams &P = Node::at(Handle).as<Launch>().Parameters;
      Found = {P.func, P.gridDim, P.blockDim, P.sharedMemBytes, P.kernelParams};
    });
    return Found;
  }

  bool setNode(cudaGraphExec_t Exec, cudaGraphNode_t Handle,
               const cudasan::KernelNode &To) override {
    return callQuietly([&] {
      Node &N = GraphExec::at(Exec).nodeFor(Handle);
      N.Op = std::make_shared<Launch>(
          N.as<Launch>().Target,
          cudaKernelNodeParams{To.Kernel, To.Grid, To.Block,
                               unsigned(To.Shared), To.Arguments, nullptr},
          /*IsCooperative=*/false);
    });
  }

  void destroyGraph(cudaGraph_t Handle) override {
    callQuietly([&] { delete &Graph::at(Handle); });
  }

  std::optional<cudasan::StreamInfo>
  describeStream(cudaStream_t Handle) override {
    std::optional<cudasan::StreamInfo> Info;
    callQuietly([&] {
      const Stream &S = streamFor(Handle);
      Info = {Handle,       S.Capturing ? S.Capturing->Id + 1 : 0,
              &S.Owner,     S.serial(),
              S.isLegacy(), S.isBlocking()};
    });
    return Info;
  }

  std::optional<uint64_t> identify(uint64_t Address) override {
    const std::lock_guard Lock(apiMutex());
    const Allocation *A = findAllocation(Address);
    return A && A->isClaimed() ? A->Serial : 0;
  }

  std::optional<cudasan::MemoryRange> findRange(uint64_t Address) override {
    const std::lock_guard Lock(apiMutex());
    const Allocation *A = findAllocation(Address);
    if (const auto *Variable = A ? nullptr : findVariableAt(Address))
      return {{addressOf(Variable->Address), Variable->Size, false}};
    if (!A || !A->isClaimed())
      return std::nullopt;
    return {{A->Begin, A->Size, A->Kind == MemoryKind::Device}};
  }

  cudasan::Residence locate(uint64_t Address) override {
    using cudasan::Residence;
    const std::lock_guard Lock(apiMutex());
    const Allocation *A = findAllocation(Address);
    if (!A)
      return findVariableAt(Address) ? Residence::Device : Residence::Pageable;
    if (A->Kind == MemoryKind::Managed)
      return Residence::Managed;
    return A->isHostMemory() ? Residence::Pinned : Residence::Device;
  }
};
} // namespace

extern "C" [[gnu::visibility(
    "default")]] cudasan::CpuBackendFactory CUDASAN_CPU_BACKEND_FACTORY;

cudasan::Backend *CUDASAN_CPU_BACKEND_FACTORY() { return new CpuBackend; }
