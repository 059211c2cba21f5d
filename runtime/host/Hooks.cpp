// What each call in runtime/abi/Intercepted.def does under the sanitizer, and
// the library's one entry point.

#include "runtime/host/Output.h"
#include "runtime/host/Process.h"

using namespace cudasan;
using abi::AccessType;

static uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

// The quarantine must not make an allocation fail that would have succeeded.
static cudaError_t allocateOrDrain(const abi::CudaRuntime &Runtime,
                                   const RealCall &Allocate) {
  const bool HadError = Runtime.PeekAtLastError() != cudaSuccess;
  const cudaError_t Result = Allocate();
  if (Result != cudaErrorMemoryAllocation || !sanitizer().drainQuarantine())
    return Result;
  if (!HadError)
    Runtime.GetLastError();
  return Allocate();
}

static void track(void *Begin, uint64_t Size, uint64_t Footprint,
                  MemoryKind Kind, const char *Name) {
  sanitizer().addAllocation(
      {addressOf(Begin), Size, Footprint, Kind, 0, {Name, captureStack()}, {}});
}

template <class Call, class... Flags>
static cudaError_t allocateLinear(const Call &C, const char *Name,
                                  MemoryKind Kind, void **Pointer, size_t Size,
                                  Flags... Rest) {
  const std::optional<uint64_t> Footprint =
      footprintFor(Size, options().Redzone);
  if (Size == 0 || !Footprint)
    return C.Real(Pointer, Size, Rest...);
  const cudaError_t Result = allocateOrDrain(
      *C.Runtime, [&] { return C.Real(Pointer, *Footprint, Rest...); });
  if (Result == cudaSuccess)
    track(*Pointer, Size, *Footprint, Kind, Name);
  return Result;
}

// The redzone is made of whole rows. AllocateRows sets Memory's pointer and
// pitch.
static cudaError_t
allocateRows(const abi::CudaRuntime &Runtime, const char *Name, size_t Width,
             size_t Rows, cudaPitchedPtr &Memory,
             const std::function<cudaError_t(size_t)> &AllocateRows) {
  const size_t LeastPitch = std::max<size_t>(Width, abi::GranuleSize);
  const size_t AllRows = Rows + 1 + (options().Redzone - 1) / LeastPitch;
  const cudaError_t Result =
      allocateOrDrain(Runtime, [&] { return AllocateRows(AllRows); });
  if (Result == cudaSuccess)
    track(Memory.ptr, Memory.pitch * Rows, Memory.pitch * AllRows,
          MemoryKind::Device, Name);
  return Result;
}

// Other sizes are empty or absurd, and CUDA's answer to them should stand.
static bool isOrdinary(size_t Length) {
  return Length != 0 && Length <= UINT32_MAX;
}

template <class Call>
static cudaError_t deallocate(const Call &C, const char *Name, MemoryKind Kind,
                              void *Pointer) {
  if (!Pointer)
    return C.Real(Pointer);
  return sanitizer().deallocate(addressOf(Pointer), Kind, Name,
                                [&] { return C.Real(Pointer); });
}

static cudaError_t launch(const abi::CudaRuntime &Runtime, const void *Function,
                          dim3 Grid, dim3 Block, void **Arguments,
                          const RealCall &Real) {
  const bool IsChecked = sanitizer().prepareLaunch(
      Runtime, {Function,
                {{Grid.x, Grid.y, Grid.z}, {Block.x, Block.y, Block.z}},
                Arguments});
  if (IsChecked)
    startWatching();
  const cudaError_t Result = Real();
  if (IsChecked && Result == cudaSuccess)
    sanitizer().countCheckedLaunch();
  return Result;
}

template <class Parameters>
static cudaError_t setUpNode(const abi::CudaRuntime &Runtime,
                             const Parameters *P, const RealCall &Real) {
  if (!P)
    return Real();
  return launch(Runtime, P->func, P->gridDim, P->blockDim, P->kernelParams,
                Real);
}

static void checkCopy(const char *Name, void *To, const void *From,
                      size_t Size) {
  sanitizer().checkRange(addressOf(From), Size, AccessType::Read, Name);
  sanitizer().checkRange(addressOf(To), Size, AccessType::Write, Name);
}

namespace {
// Each hook has the name of its call.
struct Hook {
#define HOOK(Name, ...)                                                        \
  static cudaError_t Name(const abi::Call<decltype(::Name)> &C, __VA_ARGS__)
#define PASS_THROUGH(Name)                                                     \
  template <class... Arguments> HOOK(Name, Arguments... Given) {               \
    return C.Real(Given...);                                                   \
  }

  HOOK(cudaMalloc, void **P, size_t Size) {
    return allocateLinear(C, __func__, MemoryKind::Device, P, Size);
  }
  HOOK(cudaMallocManaged, void **P, size_t Size, unsigned Flags) {
    return allocateLinear(C, __func__, MemoryKind::Device, P, Size, Flags);
  }
  HOOK(cudaMallocHost, void **P, size_t Size) {
    return allocateLinear(C, __func__, MemoryKind::Pinned, P, Size);
  }
  HOOK(cudaHostAlloc, void **P, size_t Size, unsigned Flags) {
    return allocateLinear(C, __func__, MemoryKind::Pinned, P, Size, Flags);
  }

  HOOK(cudaMallocPitch, void **P, size_t *Pitch, size_t Width, size_t Height) {
    if (!P || !Pitch || !isOrdinary(Width) || !isOrdinary(Height))
      return C.Real(P, Pitch, Width, Height);
    cudaPitchedPtr Memory = {};
    return allocateRows(
        *C.Runtime, __func__, Width, Height, Memory, [&](size_t Rows) {
          const cudaError_t Result = C.Real(P, Pitch, Width, Rows);
          Memory = {*P, *Pitch, Width, Height};
          return Result;
        });
  }

  HOOK(cudaMalloc3D, cudaPitchedPtr *P, cudaExtent E) {
    if (!P || !isOrdinary(E.width) || !isOrdinary(E.height) ||
        !isOrdinary(E.depth))
      return C.Real(P, E);
    return allocateRows(*C.Runtime, __func__, E.width, E.height * E.depth, *P,
                        [&](size_t Rows) {
                          const cudaError_t Result =
                              C.Real(P, {E.width, Rows, 1});
                          P->ysize = E.height;
                          return Result;
                        });
  }

  HOOK(cudaHostRegister, void *P, size_t Size, unsigned Flags) {
    const cudaError_t Result = C.Real(P, Size, Flags);
    if (Result == cudaSuccess && Size != 0)
      track(P, Size, Size, MemoryKind::Registered, __func__);
    return Result;
  }

  HOOK(cudaFree, void *P) {
    return deallocate(C, __func__, MemoryKind::Device, P);
  }
  HOOK(cudaFreeHost, void *P) {
    return deallocate(C, __func__, MemoryKind::Pinned, P);
  }
  HOOK(cudaHostUnregister, void *P) {
    return deallocate(C, __func__, MemoryKind::Registered, P);
  }
  HOOK(cudaFreeAsync, void *P, cudaStream_t S) {
    sanitizer().forget(addressOf(P));
    return C.Real(P, S);
  }

  static cudaError_t cudaDeviceReset(const abi::Call<cudaError_t()> &C) {
    return sanitizer().resetDevice(C.Real);
  }
  static cudaError_t cudaDeviceSynchronize(const abi::Call<cudaError_t()> &C) {
    return sanitizer().synchronizeDevice(C.Real);
  }

  HOOK(cudaLaunchKernel, const void *F, dim3 Grid, dim3 Block, void **Args,
       size_t Shared, cudaStream_t S) {
    return launch(*C.Runtime, F, Grid, Block, Args,
                  [&] { return C.Real(F, Grid, Block, Args, Shared, S); });
  }
  static constexpr auto cudaLaunchCooperativeKernel = cudaLaunchKernel;
  HOOK(cudaLaunchKernelExC, const cudaLaunchConfig_t *Config, const void *F,
       void **Args) {
    const auto Real = [&] { return C.Real(Config, F, Args); };
    return Config ? launch(*C.Runtime, F, Config->gridDim, Config->blockDim,
                           Args, Real)
                  : Real();
  }

  HOOK(cudaGraphLaunch, cudaGraphExec_t Exec, cudaStream_t S) {
    sanitizer().flushShadow();
    return C.Real(Exec, S);
  }
  HOOK(cudaGraphAddKernelNode, cudaGraphNode_t *Node, cudaGraph_t Graph,
       const cudaGraphNode_t *After, size_t Count,
       const cudaKernelNodeParams *P) {
    return setUpNode(*C.Runtime, P,
                     [&] { return C.Real(Node, Graph, After, Count, P); });
  }
  HOOK(cudaGraphAddNode, cudaGraphNode_t *Node, cudaGraph_t Graph,
       const cudaGraphNode_t *After, const cudaGraphEdgeData *Edges,
       size_t Count, cudaGraphNodeParams *P) {
    const bool IsKernel = P && P->type == cudaGraphNodeTypeKernel;
    return setUpNode(*C.Runtime, IsKernel ? &P->kernel : nullptr, [&] {
      return C.Real(Node, Graph, After, Edges, Count, P);
    });
  }
  HOOK(cudaGraphKernelNodeSetParams, cudaGraphNode_t Node,
       const cudaKernelNodeParams *P) {
    return setUpNode(*C.Runtime, P, [&] { return C.Real(Node, P); });
  }
  HOOK(cudaGraphExecKernelNodeSetParams, cudaGraphExec_t Exec,
       cudaGraphNode_t Node, const cudaKernelNodeParams *P) {
    return setUpNode(*C.Runtime, P, [&] { return C.Real(Exec, Node, P); });
  }

  HOOK(cudaMemcpy, void *To, const void *From, size_t Size,
       cudaMemcpyKind Kind) {
    checkCopy(__func__, To, From, Size);
    return C.Real(To, From, Size, Kind);
  }
  HOOK(cudaMemcpyAsync, void *To, const void *From, size_t Size,
       cudaMemcpyKind Kind, cudaStream_t S) {
    checkCopy(__func__, To, From, Size);
    return C.Real(To, From, Size, Kind, S);
  }
  HOOK(cudaMemset, void *To, int Value, size_t Size) {
    sanitizer().checkRange(addressOf(To), Size, AccessType::Write, __func__);
    return C.Real(To, Value, Size);
  }
  HOOK(cudaMemsetAsync, void *To, int Value, size_t Size, cudaStream_t S) {
    sanitizer().checkRange(addressOf(To), Size, AccessType::Write, __func__);
    return C.Real(To, Value, Size, S);
  }

  PASS_THROUGH(cudaStreamSynchronize)
  PASS_THROUGH(cudaEventSynchronize)
  PASS_THROUGH(cudaMemcpyFromSymbol)
  PASS_THROUGH(cudaGetLastError)
  PASS_THROUGH(cudaGetDeviceCount)
  PASS_THROUGH(cudaSetDevice)

#undef PASS_THROUGH
#undef HOOK
};
} // namespace

// Under --wrap, the real function of a redirected call is itself a stub.
static thread_local bool IsInHook;

template <class Call, class Handler, class... Arguments>
static cudaError_t dispatch(const Call &C, Handler Handle, Arguments... Given) {
  if (IsInHook)
    return C.Real(Given...);
  IsInHook = true;
  const cudaError_t Result = Handle(C, Given...);
  observeResult(Result);
  IsInHook = false;
  return Result;
}

extern "C" __attribute__((visibility("default"))) const abi::Hooks *
__cudasan_attach(unsigned ObjectVersion) {
  if (ObjectVersion != CUDASAN_ABI_VERSION)
    fatal("an object was compiled for version " +
          std::to_string(ObjectVersion) +
          " of cudasan's runtime interface, but libcudasan.so has version " +
          std::to_string(CUDASAN_ABI_VERSION) +
          "; rebuild it, or use the libcudasan.so that came with its compiler");
  requireSameDevice();
  sanitizer();
  static constexpr abi::Hooks Table = {
#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  [](auto C, auto... Given) {                                                  \
    return dispatch(                                                           \
        C, [](auto... All) { return Hook::Name(All...); }, Given...);          \
  },
#include "runtime/abi/Intercepted.def"
  };
  return &Table;
}
