// What a link by the real nvcc needs for cudasan's runtime and CPU device.

#ifndef CUDASAN_DRIVER_NVCC_LINK_H
#define CUDASAN_DRIVER_NVCC_LINK_H

#include "driver/nvcc/Session.h"

namespace cudasan::driver::nvcc {

/// Options to put after the user's.
llvm::Expected<Words> linkOptions(const Session &S);

/// The words that stand for \p A in nvcc's link. For the CPU device, the CUDA
/// runtime is left out.
llvm::Expected<Words> forLink(const Invocation &I, const ParsedArgument &A);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_LINK_H
