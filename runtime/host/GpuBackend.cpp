// The backend for a real GPU. It uses the driver API, whose errors the
// program's cudaGetLastError does not see.

#include "runtime/abi/Device.h"
#include "runtime/device/MarkTask.h"
#include "runtime/host/Backend.h"
#include "runtime/host/GpuStandIn.h"
#include "runtime/host/KernelVariables.h"

#include <atomic>
#include <cstring>
#include <mutex>

using namespace cudasan;

asm(".pushsection .rodata\n.balign 16\n"
    "MarkKernelImage: .incbin \"" CUDASAN_MARK_KERNEL "\"\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char MarkKernelImage[];

namespace {
// Events are used again, and end with their context.
struct SpareEvents {
  std::mutex Mutex;
  std::vector<CUevent> Events;
};

class GpuMilestone final : public Milestone {
public:
  GpuMilestone(const Driver &D, CUcontext Context, SpareEvents &Spares,
               CUstream Stream)
      : D(D), Context(Context), Spares(Spares) {
    const QuietScope Scope(D, Context);
    if (const std::lock_guard Lock(Spares.Mutex); !Spares.Events.empty()) {
      Event = Spares.Events.back();
      Spares.Events.pop_back();
    }
    if (!Event)
      D.cuEventCreate(&Event, CU_EVENT_DISABLE_TIMING);
    D.cuEventRecord(Event, Stream);
  }
  GpuMilestone(const GpuMilestone &) = delete;
  ~GpuMilestone() override {
    const std::lock_guard Lock(Spares.Mutex);
    Spares.Events.push_back(Event);
  }

  bool isReached(bool Waits) override {
    const QuietScope Scope(D, Context);
    return (Waits ? D.cuEventSynchronize : D.cuEventQuery)(Event) ==
           CUDA_SUCCESS;
  }

private:
  const Driver &D;
  CUcontext Context;
  SpareEvents &Spares;
  CUevent Event = nullptr;
};

class GpuContext final : public BackendContext {
public:
  GpuContext(const Driver &D, CUcontext Context) : D(D), Context(Context) {
    const QuietScope Scope(D, Context);
    D.cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING);
    // Keeps a page mapped for synchronizeLikeFree's allocations.
    CUdeviceptr Keeper = 0;
    D.cuMemAlloc(&Keeper, 1);
  }

  uint64_t allocate(size_t Size) override {
    const QuietScope Scope(D, Context);
    CUdeviceptr Address = 0;
    if (D.cuMemAlloc(&Address, Size) != CUDA_SUCCESS)
      return allocateOnHost(Size);
    D.cuMemsetD8Async(Address, 0, Size, Stream);
    return Address;
  }

  uint64_t allocateOnDevice(size_t Size) override {
    const QuietScope Scope(D, Context);
    CUdeviceptr Address = 0;
    return D.cuMemAlloc(&Address, Size) == CUDA_SUCCESS ? Address : 0;
  }

  size_t freeBytes() override {
    const QuietScope Scope(D, Context);
    size_t Free = 0, Total = 0;
    D.cuMemGetInfo(&Free, &Total);
    return Free;
  }

  void fill(uint64_t Address, uint32_t Word, size_t Count) override {
    fillInStream(Address, Word, Count, Stream);
  }

  void write(uint64_t Address, const void *Data, size_t Size) override {
    const QuietScope Scope(D, Context);
    D.cuMemcpyHtoDAsync(Address, Data, Size, Stream);
  }

  bool read(uint64_t Address, void *Data, size_t Size) override {
    const QuietScope Scope(D, Context);
    return D.cuMemcpyDtoHAsync(Data, Address, Size, Stream) == CUDA_SUCCESS &&
           D.cuStreamSynchronize(Stream) == CUDA_SUCCESS;
  }

  void finishWrites() override {
    const QuietScope Scope(D, Context);
    D.cuStreamSynchronize(Stream);
  }

  uint64_t mapHostMemory(void *Memory, size_t Size) override {
    const QuietScope Scope(D, Context);
    CUdeviceptr Address = 0;
    if (D.cuMemHostRegister(Memory, Size, CU_MEMHOSTREGISTER_DEVICEMAP) ==
        CUDA_SUCCESS)
      D.cuMemHostGetDevicePointer(&Address, Memory, 0);
    return Address;
  }

  KernelInfo describe(void *Kernel) override {
    const QuietScope Scope(D, Context);
    auto *Function = static_cast<CUfunction>(Kernel);
    KernelInfo Info;
    const char *Name = nullptr;
    CUmodule Module = nullptr;
    if (D.cuFuncGetName(&Name, Function) != CUDA_SUCCESS ||
        D.cuFuncGetModule(&Module, Function) != CUDA_SUCCESS)
      return Info;
    Info.Symbol = Name;
    findKernelVariables(Info, [&](const std::string &Variable) {
      CUdeviceptr Address = 0;
      size_t Bytes = 0;
      return D.cuModuleGetGlobal(&Address, &Bytes, Module, Variable.c_str()) ==
                     CUDA_SUCCESS
                 ? ModuleVariable{Address, Bytes}
                 : ModuleVariable();
    });
    size_t Offset = 0, Size = 0;
    while (D.cuFuncGetParamInfo(Function, Info.ParameterSizes.size(), &Offset,
                                &Size) == CUDA_SUCCESS)
      Info.ParameterSizes.push_back(Size);
    return Info;
  }

  std::unique_ptr<KernelStandIn>
  findStandIn(void *Kernel, const std::string &Symbol) override {
    const QuietScope Scope(D, Context);
    auto *Original = static_cast<CUfunction>(Kernel);
    CUmodule Module = nullptr;
    CUfunction Own = nullptr;
    if (D.cuFuncGetModule(&Module, Original) != CUDA_SUCCESS ||
        D.cuModuleGetFunction(&Own, Module, Symbol.c_str()) != CUDA_SUCCESS)
      return nullptr;
    return std::make_unique<GpuStandIn>(D, Original, Own);
  }

  bool reachesPageableMemory() override {
    return has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
  }

  bool sharesManagedMemory() override {
    return has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  }

  size_t limit(cudaLimit Which) override {
    const QuietScope Scope(D, Context);
    size_t Bytes = 0;
    D.cuCtxGetLimit(&Bytes, CUlimit(Which));
    return Bytes;
  }

  bool setLimit(cudaLimit Which, size_t Bytes) override {
    const QuietScope Scope(D, Context);
    return D.cuCtxSetLimit(CUlimit(Which), Bytes) == CUDA_SUCCESS;
  }

  // Synchronizing the context would break another thread's capture, where
  // cudaFree is allowed. A real free has the right meaning by construction.
  bool synchronizeLikeFree() override {
    const ContextScope Scope(D, Context);
    CUdeviceptr Address = 0;
    return D.cuMemAlloc(&Address, 1) == CUDA_SUCCESS &&
           D.cuMemFree(Address) == CUDA_SUCCESS;
  }

  void release(uint64_t Address, bool IsHostMemory) override {
    const QuietScope Scope(D, Context);
    if (IsHostMemory)
      D.cuMemFreeHost(reinterpret_cast<void *>(Address));
    else
      D.cuMemFree(Address);
  }

  cudaError_t waitUntilIdle() override {
    const ContextScope Scope(D, Context);
    // The two APIs give a fault the same number.
    return cudaError_t(D.cuCtxSynchronize());
  }

  void releaseWithoutWaiting(uint64_t Address) override {
    const QuietScope Scope(D, Context);
    D.cuMemFreeAsync(Address, Stream);
  }

  void markEntries(uint64_t FirstByte, size_t Count, uint8_t Value,
                   cudaStream_t In) override {
    D.cuMemsetD2D8Async(FirstByte, sizeof(abi::ShadowEntry), Value, 1, Count,
                        In);
  }

  void fillInStream(uint64_t Address, uint32_t Word, size_t Count,
                    cudaStream_t In) override {
    const QuietScope Scope(D, Context);
    D.cuMemsetD32Async(Address, Word, Count, In);
  }

  bool prepareMarkTasks() override {
    const QuietScope Scope(D, Context);
    CUmodule Module = nullptr;
    CUresult Status = D.cuModuleLoadData(&Module, MarkKernelImage);
    if (Status == CUDA_SUCCESS)
      Status =
          D.cuModuleGetFunction(&MarkKernel, Module, device::MarkKernelName);
    return Status == CUDA_SUCCESS;
  }

  void runMarkTask(const abi::MarkTask &Task, cudaStream_t In) override {
    constexpr uint64_t BlockSize = 256, MostBlocks = 4096;
    const uint64_t Blocks =
        std::min(device::wordCount(Task) / BlockSize + 1, MostBlocks);
    void *Arguments[] = {const_cast<abi::MarkTask *>(&Task)};
    const QuietScope Scope(D, Context);
    D.cuLaunchKernel(MarkKernel, Blocks, 1, 1, BlockSize, 1, 1, 0, In,
                     Arguments, nullptr);
  }

  std::unique_ptr<Milestone> recordMilestone(cudaStream_t In) override {
    return std::make_unique<GpuMilestone>(D, Context, Spares, In);
  }

  int ordinal() override {
    const QuietScope Scope(D, Context);
    CUdevice Device = 0;
    return D.cuCtxGetDevice(&Device) == CUDA_SUCCESS ? Device : 0;
  }

  bool hasFaulted() override {
    const QuietScope Scope(D, Context);
    const CUresult Status = D.cuStreamQuery(Stream);
    return Status == CUDA_ERROR_ILLEGAL_ADDRESS ||
           Status == CUDA_ERROR_INVALID_ADDRESS_SPACE;
  }

private:
  bool has(CUdevice_attribute Ability) const {
    const ContextScope Scope(D, Context);
    CUdevice Device = 0;
    int Has = 0;
    if (D.cuCtxGetDevice(&Device) == CUDA_SUCCESS)
      D.cuDeviceGetAttribute(&Has, Ability, Device);
    return Has != 0;
  }

  uint64_t allocateOnHost(size_t Size) {
    void *Memory = nullptr;
    if (D.cuMemHostAlloc(&Memory, Size, CU_MEMHOSTALLOC_DEVICEMAP) !=
        CUDA_SUCCESS)
      return 0;
    if (!UsesHostMemory.exchange(true))
      warn("the device is full, so part of the shadow is in host memory, and "
           "checks are slower");
    return reinterpret_cast<uint64_t>(std::memset(Memory, 0, Size));
  }

  const Driver &D;
  CUcontext Context;
  CUstream Stream = nullptr;
  CUfunction MarkKernel = nullptr;
  SpareEvents Spares;
  std::atomic<bool> UsesHostMemory = false;
};

class GpuBackend final : public Backend {
public:
  // cuCoredumpSetAttribute accepts the same settings, but no dump follows.
  bool enableCoreDump(const std::string &Path) override {
    setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", 1);
    setenv("CUDA_COREDUMP_FILE", Path.c_str(), 1);
    constexpr char FlagsName[] = "CUDA_COREDUMP_GENERATION_FLAGS";
    const char *Given = std::getenv(FlagsName);
    const std::string Flags = Given && *Given ? Given + std::string(",") : "";
    return setenv(FlagsName, (Flags + "skip_abort").c_str(), 1) == 0;
  }

  std::optional<ContextId> currentContext() override {
    CUcontext Context = nullptr;
    unsigned long long Serial = 0;
    if (!driver().Library ||
        driver().cuCtxGetCurrent(&Context) != CUDA_SUCCESS || !Context ||
        driver().cuCtxGetId(Context, &Serial) != CUDA_SUCCESS)
      return std::nullopt;
    return ContextId{Context, Serial};
  }

  std::unique_ptr<BackendContext> open(ContextId Context) override {
    return std::make_unique<GpuContext>(driver(),
                                        static_cast<CUcontext>(Context.Handle));
  }

  void *loadKernel(const abi::CudaRuntime &Runtime,
                   const void *HostFunction) override {
    const bool HadError = Runtime.PeekAtLastError() != cudaSuccess;
    cudaFunction_t Function = nullptr;
    if (Runtime.GetFuncBySymbol(&Function, HostFunction) == cudaSuccess)
      return Function;
    if (!HadError)
      Runtime.GetLastError();
    return nullptr;
  }

  void listKernels(cudaGraph_t Graph, GraphListing &Into) override {
    const Driver &D = driver();
    size_t Count = 0;
    bool IsListed = D.cuGraphGetNodes(Graph, nullptr, &Count) == CUDA_SUCCESS;
    std::vector<CUgraphNode> Nodes(IsListed ? Count : 0);
    if (!Nodes.empty())
      IsListed = D.cuGraphGetNodes(Graph, Nodes.data(), &Count) == CUDA_SUCCESS;
    Into.HasHiddenNodes |= !IsListed;
    for (CUgraphNode Node : Nodes) {
      CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_EMPTY;
      CUDA_KERNEL_NODE_PARAMS Launch = {};
      CUgraph Child = nullptr;
      if (D.cuGraphNodeGetType(Node, &Type) != CUDA_SUCCESS ||
          Type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        Into.HasHiddenNodes = true;
      else if (Type == CU_GRAPH_NODE_TYPE_KERNEL &&
               D.cuGraphKernelNodeGetParams(Node, &Launch) == CUDA_SUCCESS)
        Into.Kernels[Node] = Launch.func;
      else if (Type == CU_GRAPH_NODE_TYPE_GRAPH &&
               D.cuGraphChildGraphNodeGetGraph(Node, &Child) == CUDA_SUCCESS)
        listKernels(Child, Into);
    }
  }

  std::optional<StreamInfo> describeStream(cudaStream_t Stream) override {
    const Driver &D = driver();
    CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t Capture = 0;
    if (!D.Library ||
        D.cuStreamGetCaptureInfo(Stream, &Status, &Capture, nullptr, nullptr,
                                 nullptr, nullptr) != CUDA_SUCCESS ||
        Status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
      return std::nullopt;
    CUcontext Context = nullptr;
    if (Status == CU_STREAM_CAPTURE_STATUS_ACTIVE) {
      D.cuCtxGetCurrent(&Context);
      return StreamInfo{Stream, Capture + 1, Context};
    }
    unsigned long long Id = 0;
    unsigned Flags = 0;
    if (D.cuStreamGetCtx(Stream, &Context) != CUDA_SUCCESS ||
        D.cuStreamGetId(Stream, &Id) != CUDA_SUCCESS ||
        D.cuStreamGetFlags(Stream, &Flags) != CUDA_SUCCESS)
      return std::nullopt;
    return StreamInfo{Stream,
                      0,
                      Context,
                      Id,
                      Stream == CU_STREAM_LEGACY,
                      !(Flags & CU_STREAM_NON_BLOCKING)};
  }

  std::optional<uint64_t> identify(uint64_t Address) override {
    uint64_t Identity = 0;
    if (!ask(Address, {CU_POINTER_ATTRIBUTE_BUFFER_ID}, {&Identity}))
      return std::nullopt;
    return Identity;
  }

  std::optional<MemoryRange> findRange(uint64_t Address) override {
    uint64_t Begin = 0, Size = 0;
    // Of all device memory, only cuMemAlloc's can be shared in the old way.
    int IsShareable = 0;
    if (!ask(Address,
             {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
              CU_POINTER_ATTRIBUTE_RANGE_SIZE,
              CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE},
             {&Begin, &Size, &IsShareable}) ||
        Size == 0)
      return std::nullopt;
    return MemoryRange{Begin, Size, IsShareable != 0};
  }

  Residence locate(uint64_t Address) override {
    unsigned Type = 0, IsManaged = 0;
    // In doubt, the host must not read it.
    if (!ask(
            Address,
            {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED},
            {&Type, &IsManaged}))
      return Residence::Device;
    if (IsManaged)
      return Residence::Managed;
    if (Type == CU_MEMORYTYPE_HOST)
      return Residence::Pinned;
    return Type ? Residence::Device : Residence::Pageable;
  }

private:
  static bool ask(uint64_t Address,
                  std::initializer_list<CUpointer_attribute> Questions,
                  std::initializer_list<void *> Answers) {
    return driver().Library &&
           driver().cuPointerGetAttributes(
               Questions.size(),
               const_cast<CUpointer_attribute *>(Questions.begin()),
               const_cast<void **>(Answers.begin()), Address) == CUDA_SUCCESS;
  }

  static const Driver &driver() {
    static const Driver Loaded;
    return Loaded;
  }
};
} // namespace

std::unique_ptr<Backend> cudasan::createGpuBackend() {
  return std::make_unique<GpuBackend>();
}
