// Lets the runtime see an object that the real nvcc compiled, however it is
// linked, so that the program can say which kernels ran unchecked.

#ifndef CUDASAN_DRIVER_NVCC_PLAINOBJECT_H
#define CUDASAN_DRIVER_NVCC_PLAINOBJECT_H

#include "driver/Installation.h"
#include "driver/Options.h"

namespace cudasan::driver::nvcc {

/// The commands that copy \p PlainObject to \p Output with its CUDA calls going
/// through libcudasan.so. \p ScratchDir must exist, and be this call's alone.
std::vector<Words> planAttachRuntime(const Layout &Parts,
                                     llvm::StringRef PlainObject,
                                     llvm::StringRef Output,
                                     llvm::StringRef ScratchDir);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_PLAINOBJECT_H
