// The hooks of calls that load a kernel without launching it. Programs make
// them so that the launch will not have to wait for the device.

#include "runtime/host/intercept/cudart/Launches.h"

using namespace cudasan;
using namespace cudasan::hook;

// Passes on the result of a call that loads the kernel if it succeeds.
static cudaError_t thenPreload(cudaError_t Result,
                               const abi::CudaRuntime *Runtime,
                               const void *FunctionOrHandle) {
  return then(Result, [&] {
    sanitizer().Kernels.preload(loadKernel(*Runtime, FunctionOrHandle));
  });
}

HOOK(cudaFuncGetAttributes, cudaFuncAttributes *Attributes, const void *F) {
  return thenPreload(C.Real(Attributes, F), C.Runtime, F);
}

HOOK(cudaFuncGetParamInfo, const void *F, size_t Index, size_t *Offset,
     size_t *Size) {
  return thenPreload(C.Real(F, Index, Offset, Size), C.Runtime, F);
}

HOOK(cudaFuncSetAttribute, const void *F, cudaFuncAttribute Which, int Value) {
  return thenPreload(C.Real(F, Which, Value), C.Runtime, F);
}

HOOK(cudaFuncSetCacheConfig, const void *F, cudaFuncCache Config) {
  return thenPreload(C.Real(F, Config), C.Runtime, F);
}

HOOK(cudaFuncSetSharedMemConfig, const void *F, cudaSharedMemConfig Config) {
  return thenPreload(C.Real(F, Config), C.Runtime, F);
}

HOOK(cudaGetFuncBySymbol, cudaFunction_t *Function, const void *F) {
  return thenPreload(C.Real(Function, F), C.Runtime, F);
}

HOOK(cudaOccupancyAvailableDynamicSMemPerBlock, size_t *Shared, const void *F,
     int Blocks, int Threads) {
  return thenPreload(C.Real(Shared, F, Blocks, Threads), C.Runtime, F);
}

HOOK(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *Blocks, const void *F,
     int Threads, size_t Shared) {
  return thenPreload(C.Real(Blocks, F, Threads, Shared), C.Runtime, F);
}

HOOK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *Blocks,
     const void *F, int Threads, size_t Shared, unsigned Flags) {
  return thenPreload(C.Real(Blocks, F, Threads, Shared, Flags), C.Runtime, F);
}

HOOK(cudaOccupancyMaxActiveClusters, int *Clusters, const void *F,
     const cudaLaunchConfig_t *Config) {
  return thenPreload(C.Real(Clusters, F, Config), C.Runtime, F);
}

HOOK(cudaOccupancyMaxPotentialClusterSize, int *Size, const void *F,
     const cudaLaunchConfig_t *Config) {
  return thenPreload(C.Real(Size, F, Config), C.Runtime, F);
}

HOOK(cudaKernelSetAttributeForDevice, cudaKernel_t Handle,
     cudaFuncAttribute Which, int Value, int Ordinal) {
  return then(C.Real(Handle, Which, Value, Ordinal), [&] {
    if (const auto Current = sanitizer().Registry.currentDevice();
        Current && Current->ordinal() == Ordinal)
      sanitizer().Kernels.preload(loadKernel(*C.Runtime, Handle));
  });
}
