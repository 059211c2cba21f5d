// The program's own CUDA call, which the runtime makes at the right moment, or
// skips.

#ifndef CUDASAN_HOST_MEMORY_REALCALL_H
#define CUDASAN_HOST_MEMORY_REALCALL_H

#include "runtime/host/support/FunctionRef.h"

#include <driver_types.h>

namespace cudasan {

using RealCall = FunctionRef<cudaError_t()>;

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_REALCALL_H
