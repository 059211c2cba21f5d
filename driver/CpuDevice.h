// What -fcudasan-device=cpu changes in a command line that was written for a
// GPU.

#ifndef CUDASAN_DRIVER_CPUDEVICE_H
#define CUDASAN_DRIVER_CPUDEVICE_H

#include "driver/Request.h"

namespace cudasan::driver {

/// Chooses the one architecture of \p R, and empties the \p Arguments that name
/// architectures or the CUDA runtime. Fails on what only a GPU can do.
llvm::Error adaptToCpuDevice(Request &R,
                             llvm::MutableArrayRef<Argument> Arguments);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CPUDEVICE_H
