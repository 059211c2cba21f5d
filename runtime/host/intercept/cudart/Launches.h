// What the hooks of launches share with those of graphs and of preloads.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_LAUNCHES_H
#define CUDASAN_HOST_INTERCEPT_CUDART_LAUNCHES_H

#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

// Loads the kernel into the current context. The program may name it by its
// host stub or by a cudaKernel_t.
KernelId loadKernel(const abi::CudaRuntime &Runtime,
                    const void *FunctionOrHandle);
LaunchShape shapeOf(dim3 Grid, dim3 Block);
cudaError_t launchKernel(const LaunchRequest &L, RealCall Real);

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_LAUNCHES_H
