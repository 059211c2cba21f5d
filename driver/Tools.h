// The programs and files that a request needs.

#ifndef CUDASAN_DRIVER_TOOLS_H
#define CUDASAN_DRIVER_TOOLS_H

#include "driver/Plan.h"

namespace cudasan::driver {

/// Finds only what \p R needs, so that plain commands work with just Clang.
llvm::Expected<Tools> findTools(const Request &R, const Layout &Parts);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_TOOLS_H
