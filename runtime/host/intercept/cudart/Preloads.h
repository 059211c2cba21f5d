// The hooks of calls that load a kernel without launching it. Programs make
// them so that the launch will not have to wait for the device.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_PRELOADS_H
#define CUDASAN_HOST_INTERCEPT_CUDART_PRELOADS_H

#include "runtime/host/intercept/cudart/Hook.h"

#include <tuple>

namespace cudasan::hook {

// Position is that of the kernel among the arguments.
#define LOADS_KERNEL(Name, Position)                                           \
  template <class... Arguments> HOOK(Name, Arguments... Given) {               \
    return then(C.Real(Given...), [&] {                                        \
      sanitizer().preload(*C.Runtime, std::get<Position>(std::tie(Given...))); \
    });                                                                        \
  }
LOADS_KERNEL(cudaFuncGetAttributes, 1)
LOADS_KERNEL(cudaFuncGetParamInfo, 0)
LOADS_KERNEL(cudaFuncSetAttribute, 0)
LOADS_KERNEL(cudaFuncSetCacheConfig, 0)
LOADS_KERNEL(cudaFuncSetSharedMemConfig, 0)
LOADS_KERNEL(cudaGetFuncBySymbol, 1)
LOADS_KERNEL(cudaOccupancyAvailableDynamicSMemPerBlock, 1)
LOADS_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, 1)
LOADS_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 1)
LOADS_KERNEL(cudaOccupancyMaxActiveClusters, 1)
LOADS_KERNEL(cudaOccupancyMaxPotentialClusterSize, 1)
#undef LOADS_KERNEL

HOOK(cudaKernelSetAttributeForDevice, cudaKernel_t Handle,
     cudaFuncAttribute Which, int Value, int Ordinal) {
  return then(C.Real(Handle, Which, Value, Ordinal), [&] {
    if (const auto Current = sanitizer().registry().currentDevice();
        Current && Current->ordinal() == Ordinal)
      sanitizer().preload(*C.Runtime, Handle);
  });
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_PRELOADS_H
