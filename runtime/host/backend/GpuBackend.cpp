#include "runtime/host/backend/GpuBackend.h"

#include "runtime/host/backend/ArrayFormat.h"
#include "runtime/host/backend/GpuContext.h"
#include "runtime/host/backend/GpuNodes.h"
#include "runtime/host/backend/GpuTasks.h"
#include "runtime/host/support/LoadedLibraries.h"

#include <cstdlib>
#include <cstring>
#include <tuple>

using namespace cudasan;

static const Driver &driver() {
  static const auto *const Loaded = new Driver;
  return *Loaded;
}

void *cudasan::gpuDriverLibrary() { return driver().Library; }

const char *cudasan::missingDriverFunction() { return driver().Missing; }

namespace {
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
        driver().cuCtxGetCurrent(&Context) != CUDA_SUCCESS || !Context)
      return std::nullopt;
    Context = driver().Aliases.resolve(Context);
    if (driver().cuCtxGetId(Context, &Serial) != CUDA_SUCCESS)
      return std::nullopt;
    return ContextId{Context, Serial};
  }

  std::unique_ptr<BackendContext> open(ContextId Context) override {
    return openGpuContext(driver(), static_cast<CUcontext>(Context.Handle));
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

  // Only a failing call shows that a handle is a CUfunction, and the driver
  // takes a microsecond to log each failure.
  void *resolveKernel(void *Handle) override {
    // The handle, the count of unloads and the context.
    using Key = std::tuple<void *, uint64_t, unsigned long long>;
    constexpr size_t Remembered = 251;
    static thread_local std::pair<Key, void *> Functions[Remembered];
    auto &Known = Functions[reinterpret_cast<uintptr_t>(Handle) % Remembered];
    unsigned long long Context = 0;
    if (!Handle || driver().cuCtxGetId(nullptr, &Context) != CUDA_SUCCESS)
      return Handle;
    const Key Now = {Handle, countUnloads(), Context};
    if (Known.first == Now)
      return Known.second;
    CUfunction Function = nullptr;
    const CUresult Result =
        driver().cuKernelGetFunction(&Function, static_cast<CUkernel>(Handle));
    void *const Resolved = Result == CUDA_SUCCESS ? Function : Handle;
    if (Result == CUDA_SUCCESS || Result == CUDA_ERROR_INVALID_HANDLE ||
        Result == CUDA_ERROR_INVALID_VALUE)
      Known = {Now, Resolved};
    return Resolved;
  }

  void aliasContext(void *Green, void *Primary) override {
    driver().Aliases.set(static_cast<CUcontext>(Green),
                         static_cast<CUcontext>(Primary));
  }

  bool isOwnNode(cudaGraphNode_t Node) override {
    return GpuTasks::isTaskNode(driver(), Node);
  }

  void listKernels(cudaGraph_t Graph, GraphListing &Into) override {
    const Driver &D = driver();
    const std::optional<std::vector<CUgraphNode>> Nodes = listHandles(D, Graph);
    Into.HasHiddenNodes |= !Nodes;
    for (CUgraphNode Node : Nodes.value_or(std::vector<CUgraphNode>())) {
      CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_EMPTY;
      CUDA_KERNEL_NODE_PARAMS Launch = {};
      CUgraph Child = nullptr;
      if (D.cuGraphNodeGetType(Node, &Type) != CUDA_SUCCESS ||
          Type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        Into.HasHiddenNodes = true;
      else if (Type == CU_GRAPH_NODE_TYPE_KERNEL &&
               D.cuGraphKernelNodeGetParams(Node, &Launch) == CUDA_SUCCESS)
        Into.Kernels[Node] = resolveKernel(
            Launch.func ? static_cast<void *>(Launch.func) : Launch.kern);
      else if (Type == CU_GRAPH_NODE_TYPE_GRAPH &&
               D.cuGraphChildGraphNodeGetGraph(Node, &Child) == CUDA_SUCCESS)
        listKernels(Child, Into);
    }
  }

  std::vector<GraphNode> listNodes(cudaGraph_t Graph) override {
    return listGpuNodes(driver(), *this, Graph);
  }

  std::pair<cudaGraph_t, cudaGraphNode_t>
  lastCaptured(cudaStream_t Stream) override {
    CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph Graph = nullptr;
    const CUgraphNode *Tails = nullptr;
    const CUgraphEdgeData *Edges = nullptr;
    size_t Count = 0;
    driver().cuStreamGetCaptureInfo(Stream, &Status, nullptr, &Graph, &Tails,
                                    &Edges, &Count);
    return {Graph, Count == 1 ? Tails[0] : nullptr};
  }

  std::optional<KernelNode>
  describeReplaceableNode(cudaGraphNode_t Node) override {
    const Driver &D = driver();
    CUDA_KERNEL_NODE_PARAMS P = {};
    CUkernelNodeAttrValue Updates = {};
    D.cuGraphKernelNodeGetAttribute(
        Node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &Updates);
    if (D.cuGraphKernelNodeGetParams(Node, &P) != CUDA_SUCCESS ||
        !P.kernelParams || Updates.deviceUpdatableKernelNode.deviceUpdatable)
      return std::nullopt;
    return KernelNode{
        resolveKernel(P.func ? static_cast<void *>(P.func) : P.kern),
        {P.gridDimX, P.gridDimY, P.gridDimZ},
        {P.blockDimX, P.blockDimY, P.blockDimZ},
        P.sharedMemBytes,
        P.kernelParams};
  }

  bool setNode(cudaGraphExec_t Exec, cudaGraphNode_t Node,
               const KernelNode &To) override {
    const CUDA_KERNEL_NODE_PARAMS P = {static_cast<CUfunction>(To.Kernel),
                                       To.Grid.x,
                                       To.Grid.y,
                                       To.Grid.z,
                                       To.Block.x,
                                       To.Block.y,
                                       To.Block.z,
                                       unsigned(To.Shared),
                                       To.Arguments,
                                       nullptr,
                                       nullptr,
                                       nullptr};
    return driver().cuGraphExecKernelNodeSetParams(Exec, Node, &P) ==
           CUDA_SUCCESS;
  }

  void destroyGraph(cudaGraph_t Graph) override {
    driver().cuGraphDestroy(Graph);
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
      if (D.cuCtxGetCurrent(&Context) != CUDA_SUCCESS)
        return std::nullopt;
      return StreamInfo{Stream, Capture + 1, D.Aliases.resolve(Context)};
    }
    // An ID is never reused, and a stream keeps its context and flags.
    static thread_local struct {
      std::optional<unsigned long long> Id;
      CUcontext Context;
      unsigned Flags;
    } Last;
    unsigned long long Id = 0;
    if (D.cuStreamGetId(Stream, &Id) != CUDA_SUCCESS)
      return std::nullopt;
    if (Last.Id != Id) {
      unsigned Flags = 0;
      if (D.cuStreamGetCtx(Stream, &Context) != CUDA_SUCCESS ||
          D.cuStreamGetFlags(Stream, &Flags) != CUDA_SUCCESS)
        return std::nullopt;
      Last = {Id, Context, Flags};
    }
    return StreamInfo{Stream,
                      0,
                      D.Aliases.resolve(Last.Context),
                      Id,
                      Stream == CU_STREAM_LEGACY,
                      !(Last.Flags & CU_STREAM_NON_BLOCKING)};
  }

  std::optional<uint64_t> identify(uint64_t Address) override {
    uint64_t Identity = 0;
    if (!ask(Address, {CU_POINTER_ATTRIBUTE_BUFFER_ID}, {&Identity}))
      return std::nullopt;
    return Identity;
  }

  std::optional<MemoryRange> findRange(uint64_t Address) override {
    uint64_t Begin = 0, Size = 0;
    // Of all device memory, only cuMemAlloc's can be shared through a legacy
    // IPC handle.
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
    // If CUDA cannot say, the host must not read the memory. Before CUDA has
    // started, all memory is the host's.
    if (!ask(
            Address,
            {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED},
            {&Type, &IsManaged}))
      return hasStarted() ? Residence::Device : Residence::Pageable;
    if (IsManaged)
      return Residence::Managed;
    if (Type == CU_MEMORYTYPE_HOST)
      return Residence::Pinned;
    return Type ? Residence::Device : Residence::Pageable;
  }

  std::optional<size_t> elementSize(cudaArray_const_t Array) override {
    CUDA_ARRAY3D_DESCRIPTOR Shape;
    if (!driver().Library ||
        driver().cuArray3DGetDescriptor(
            &Shape, reinterpret_cast<CUarray>(
                        const_cast<cudaArray_t>(Array))) != CUDA_SUCCESS)
      return std::nullopt;
    return texelSize(Shape.Format, Shape.NumChannels);
  }

  bool hasTensorMaps() override { return true; }

  std::optional<TensorMapBits>
  encodeTensorMap(const TensorMapRequest &R) override {
    const Driver &D = driver();
    if (!D.cuTensorMapEncodeTiled || !D.cuTensorMapEncodeIm2col)
      return std::nullopt;
    CUtensorMap Map;
    const auto Type = CUtensorMapDataType(R.Type);
    auto *const Address = reinterpret_cast<void *>(R.Address);
    if ((R.Mode == abi::TensorMode::Tiled
             ? D.cuTensorMapEncodeTiled(&Map, Type, R.Rank, Address, R.Sizes,
                                        R.Strides, R.Box, R.Steps, {}, {}, {},
                                        {})
             : D.cuTensorMapEncodeIm2col(
                   &Map, Type, R.Rank, Address, R.Sizes, R.Strides,
                   R.LowerCorner, R.UpperCorner, R.Box[0], R.Pixels, R.Steps,
                   {}, {}, {}, {})) != CUDA_SUCCESS)
      return std::nullopt;
    TensorMapBits Bits;
    std::memcpy(Bits.data(), &Map, sizeof Bits);
    return Bits;
  }

private:
  static bool hasStarted() {
    CUcontext Context = nullptr;
    return driver().Library &&
           driver().cuCtxGetCurrent(&Context) != CUDA_ERROR_NOT_INITIALIZED;
  }

  static bool ask(uint64_t Address,
                  std::initializer_list<CUpointer_attribute> Questions,
                  std::initializer_list<void *> Answers) {
    return driver().Library &&
           driver().cuPointerGetAttributes(
               Questions.size(),
               const_cast<CUpointer_attribute *>(Questions.begin()),
               const_cast<void **>(Answers.begin()), Address) == CUDA_SUCCESS;
  }
};
} // namespace

std::unique_ptr<Backend> cudasan::createGpuBackend() {
  return std::make_unique<GpuBackend>();
}
