// Divides a command's work between Clang, which compiles the CUDA sources, and
// the real nvcc, which does everything else.

#ifndef CUDASAN_DRIVER_NVCC_BUILD_H
#define CUDASAN_DRIVER_NVCC_BUILD_H

#include "driver/nvcc/Session.h"

namespace cudasan::driver::nvcc {

/// Returns the command's exit code.
llvm::Expected<int> build(const Session &S);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_BUILD_H
