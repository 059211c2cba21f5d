// What -fcudasan-device=cpu changes in a command line that was written for a
// GPU.

#ifndef CUDASAN_DRIVER_CLANG_CPUDEVICE_H
#define CUDASAN_DRIVER_CLANG_CPUDEVICE_H

#include "driver/clang/Request.h"

namespace cudasan::driver {

/// Chooses the one architecture of \p R, and empties the \p Arguments that name
/// architectures or the CUDA runtime. Fails on what only a GPU can do.
llvm::Error adaptToCpuDevice(Request &R,
                             llvm::MutableArrayRef<Argument> Arguments);

/// Whether the linker argument \p Word names a library that the CPU device
/// stands in for.
bool isCudaRuntime(llvm::StringRef Word);

/// Fails if one of the arguments in \p Linked names a library that needs a GPU.
llvm::Error refuseGpuLibraries(const Words &Linked);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CLANG_CPUDEVICE_H
