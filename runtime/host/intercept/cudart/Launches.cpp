// The hooks of the calls that launch a kernel.

#include "runtime/host/intercept/cudart/Launches.h"

using namespace cudasan;
using namespace cudasan::hook;

namespace {
// The host stub behind each cudaKernel_t that the program has been given.
class KernelHandles {
public:
  void add(cudaKernel_t Handle, const void *HostFunction) {
    if (Handle == HostFunction)
      return;
    const std::lock_guard Lock(Mutex);
    HostFunctions[Handle] = HostFunction;
    HasAny = true;
  }

  const void *hostFunctionOf(const void *FunctionOrHandle) {
    if (!HasAny)
      return FunctionOrHandle;
    const std::lock_guard Lock(Mutex);
    const auto Found = HostFunctions.find(FunctionOrHandle);
    return Found == HostFunctions.end() ? FunctionOrHandle : Found->second;
  }

private:
  std::mutex Mutex;
  std::map<const void *, const void *> HostFunctions;
  std::atomic<bool> HasAny = false;
};
} // namespace

static KernelHandles &kernelHandles() {
  // Never destroyed: static destructors still call into the runtime.
  static auto *const Handles = new KernelHandles;
  return *Handles;
}

KernelId hook::loadKernel(const abi::CudaRuntime &Runtime,
                          const void *FunctionOrHandle) {
  const void *Function = kernelHandles().hostFunctionOf(FunctionOrHandle);
  return {sanitizer().Registry.backend().loadKernel(Runtime, Function),
          Function};
}

LaunchShape hook::shapeOf(dim3 Grid, dim3 Block) {
  return {{Grid.x, Grid.y, Grid.z}, {Block.x, Block.y, Block.z}};
}

cudaError_t hook::launchKernel(const LaunchRequest &L, RealCall Real) {
  return sanitizer().Kernels.launch(L, [Real](LaunchState State) {
    startWatching();
    return State == LaunchState::DoneDirectly ? cudaSuccess : Real();
  });
}

static LaunchRequest makeRequest(const abi::CudaRuntime &Runtime,
                                 const void *FunctionOrHandle, dim3 Grid,
                                 dim3 Block, void **Arguments,
                                 cudaStream_t Stream) {
  return {loadKernel(Runtime, FunctionOrHandle), shapeOf(Grid, Block),
          Arguments, resolve(Stream)};
}

HOOK(cudaLaunchKernel, const void *F, dim3 Grid, dim3 Block, void **Args,
     size_t Shared, cudaStream_t S) {
  LaunchRequest L = makeRequest(*C.Runtime, F, Grid, Block, Args, S);
  L.DynamicSharedSize = Shared;
  return launchKernel(L,
                      [&] { return C.Real(F, Grid, Block, Args, Shared, S); });
}

HOOK(cudaLaunchCooperativeKernel, const void *F, dim3 Grid, dim3 Block,
     void **Args, size_t Shared, cudaStream_t S) {
  return launchKernel(makeRequest(*C.Runtime, F, Grid, Block, Args, S),
                      [&] { return C.Real(F, Grid, Block, Args, Shared, S); });
}

HOOK(cudaGetKernel, cudaKernel_t *Handle, const void *F) {
  return then(C.Real(Handle, F), [&] { kernelHandles().add(*Handle, F); });
}

// Only nvcc's launch stubs make the next two calls.

HOOK(__cudaGetKernel, cudaKernel_t *Handle, const void *F) {
  return cudaGetKernel(C, Handle, F);
}

HOOK(__cudaLaunchKernel, cudaKernel_t Handle, dim3 Grid, dim3 Block,
     void **Args, size_t Shared, cudaStream_t S) {
  LaunchRequest L = makeRequest(*C.Runtime, Handle, Grid, Block, Args, S);
  L.IsFromNvcc = true;
  return launchKernel(
      L, [&] { return C.Real(Handle, Grid, Block, Args, Shared, S); });
}

HOOK(cudaLaunchKernelExC, const cudaLaunchConfig_t *Config, const void *F,
     void **Args) {
  const auto Real = [&] { return C.Real(Config, F, Args); };
  if (!Config)
    return Real();
  const cudaError_t Result =
      launchKernel(makeRequest(*C.Runtime, F, Config->gridDim, Config->blockDim,
                               Args, Config->stream),
                   Real);
  // These attributes record an event from within the launch.
  for (unsigned I = 0; Config->attrs && I < Config->numAttrs; ++I)
    if (Config->attrs[I].id == cudaLaunchAttributeProgrammaticEvent ||
        Config->attrs[I].id == cudaLaunchAttributeLaunchCompletionEvent)
      sanitizer().Sync.noteUnknownOrder();
  return Result;
}
