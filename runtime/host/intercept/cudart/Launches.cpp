// The hooks of the calls that launch a kernel.

#include "runtime/host/intercept/cudart/Launches.h"

using namespace cudasan;
using namespace cudasan::hook;

void *hook::loadKernel(const abi::CudaRuntime *Runtime,
                       const void *HostFunction) {
  return sanitizer().Registry.backend().loadKernel(*Runtime, HostFunction);
}

LaunchShape hook::shapeOf(dim3 Grid, dim3 Block) {
  return {{Grid.x, Grid.y, Grid.z}, {Block.x, Block.y, Block.z}};
}

cudaError_t hook::launchKernel(const LaunchRequest &L, RealCall Real) {
  if (!L.Kernel)
    return leaveToDriver(Real);
  return sanitizer().Kernels.launch(L, [Real](LaunchState State) {
    startWatching();
    return State == LaunchState::DoneDirectly ? cudaSuccess : Real();
  });
}

static LaunchRequest makeRequest(const abi::CudaRuntime *Runtime,
                                 const void *HostFunction, dim3 Grid,
                                 dim3 Block, void **Arguments,
                                 cudaStream_t Stream) {
  return {loadKernel(Runtime, HostFunction), shapeOf(Grid, Block), Arguments,
          resolve(Stream)};
}

HOOK(cudaLaunchKernel, const void *F, dim3 Grid, dim3 Block, void **Args,
     size_t Shared, cudaStream_t S) {
  LaunchRequest L = makeRequest(C.Runtime, F, Grid, Block, Args, S);
  L.DynamicSharedSize = Shared;
  return launchKernel(L,
                      [&] { return C.Real(F, Grid, Block, Args, Shared, S); });
}

HOOK(cudaLaunchCooperativeKernel, const void *F, dim3 Grid, dim3 Block,
     void **Args, size_t Shared, cudaStream_t S) {
  return launchKernel(makeRequest(C.Runtime, F, Grid, Block, Args, S),
                      [&] { return C.Real(F, Grid, Block, Args, Shared, S); });
}

HOOK(cudaLaunchKernelExC, const cudaLaunchConfig_t *Config, const void *F,
     void **Args) {
  const auto Real = [&] { return C.Real(Config, F, Args); };
  if (!Config)
    return Real();
  const cudaError_t Result =
      launchKernel(makeRequest(C.Runtime, F, Config->gridDim, Config->blockDim,
                               Args, Config->stream),
                   Real);
  noteLaunchEvents(*Config);
  return Result;
}
