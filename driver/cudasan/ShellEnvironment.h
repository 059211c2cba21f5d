// `cudasan env`: shell commands that put the wrappers on PATH as clang++ and
// nvcc.

#ifndef CUDASAN_DRIVER_CUDASAN_SHELLENVIRONMENT_H
#define CUDASAN_DRIVER_CUDASAN_SHELLENVIRONMENT_H

#include "driver/support/Installation.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cudasan::driver {

/// POSIX shell commands that move the shim directory and bin/ to the front of
/// \p Path. Running them a second time changes nothing.
llvm::Expected<std::string> shellExports(const InstallLayout &Install,
                                         llvm::StringRef Path);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CUDASAN_SHELLENVIRONMENT_H
