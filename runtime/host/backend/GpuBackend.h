// The backend for a real GPU. It uses the driver API, whose errors the
// program's cudaGetLastError does not see.

#ifndef CUDASAN_HOST_BACKEND_GPUBACKEND_H
#define CUDASAN_HOST_BACKEND_GPUBACKEND_H

#include "runtime/common/Backend.h"

namespace cudasan {

std::unique_ptr<Backend> createGpuBackend();

// Loads the driver. Null if the machine has none.
void *gpuDriverLibrary();
// Set if there is a libcuda.so.1, but one that the runtime cannot use.
const char *missingDriverFunction();

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_GPUBACKEND_H
