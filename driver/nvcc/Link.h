// What a link by the real nvcc needs for cudasan's runtime and CPU device.

#ifndef CUDASAN_DRIVER_NVCC_LINK_H
#define CUDASAN_DRIVER_NVCC_LINK_H

#include "driver/nvcc/Session.h"

namespace cudasan::driver::nvcc {

/// Options to put after the user's.
llvm::Expected<Words> linkOptions(const Session &S);

/// The words for \p A in a link, which for the CPU device has no CUDA runtime.
llvm::Expected<Words> forLink(const Invocation &I, const Parsed &A);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_LINK_H
