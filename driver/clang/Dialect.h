// What -fcudasan-dialect=nvcc adds to a Clang command, so that a source means
// what it means to nvcc.

#ifndef CUDASAN_DRIVER_CLANG_DIALECT_H
#define CUDASAN_DRIVER_CLANG_DIALECT_H

#include "driver/clang/Toolchain.h"

namespace cudasan::driver {

/// The flags go before the user's, which can override them.
Words nvccDialectFlags(const Request &R, const Toolchain &T,
                       const Words &Architectures);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CLANG_DIALECT_H
