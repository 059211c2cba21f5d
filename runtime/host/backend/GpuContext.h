// One context of a real GPU.

#ifndef CUDASAN_HOST_BACKEND_GPUCONTEXT_H
#define CUDASAN_HOST_BACKEND_GPUCONTEXT_H

#include "runtime/common/BackendContext.h"
#include "runtime/host/backend/GpuDriver.h"

namespace cudasan {

std::unique_ptr<BackendContext> openGpuContext(const Driver &D,
                                               CUcontext Context);

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_GPUCONTEXT_H
