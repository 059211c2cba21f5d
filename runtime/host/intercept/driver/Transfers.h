// What the driver's hooks of copies share with those of graphs.

#ifndef CUDASAN_HOST_INTERCEPT_DRIVER_TRANSFERS_H
#define CUDASAN_HOST_INTERCEPT_DRIVER_TRANSFERS_H

#include "runtime/host/intercept/cudart/Copies.h"

#include <cuda.h>

namespace cudasan::hook {

// P may be null.
Transfer transferOf(const CUDA_MEMCPY3D *P);

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_DRIVER_TRANSFERS_H
