// What the runtime makes of the errors that the program's CUDA calls return.
// Any thread may call these.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_APIERRORS_H
#define CUDASAN_HOST_INTERCEPT_CUDART_APIERRORS_H

#include "runtime/abi/Host.h"

namespace cudasan {

// Call it with the result of each of the program's CUDA calls. Runtime is null
// for the driver API.
void observeResult(cudaError_t Result, const char *Call,
                   const abi::CudaRuntime *Runtime);

// The program has thrown away the result of a launch.
void discardLaunchResult(cudaError_t Result, const abi::CudaRuntime *Runtime);

} // namespace cudasan

#endif // CUDASAN_HOST_INTERCEPT_CUDART_APIERRORS_H
