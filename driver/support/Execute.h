// Runs commands. A command is a program's path followed by its arguments; no
// shell is involved.

#ifndef CUDASAN_DRIVER_SUPPORT_EXECUTE_H
#define CUDASAN_DRIVER_SUPPORT_EXECUTE_H

#include "driver/support/Words.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cudasan::driver {

/// Quotes \p Arguments in the way that both Clang and GCC read.
llvm::Error writeResponseFile(const std::string &Path,
                              llvm::ArrayRef<std::string> Arguments);

/// If the Clang command \p Command is too long for the system, moves its
/// arguments to a response file at \p Path.
llvm::Expected<Words> fitSystemLimits(const Words &Command,
                                      const std::string &Path);

/// Runs the Clang command \p Command in place of this process. A command that
/// is too long for the system runs as a child instead, and its exit code is
/// returned.
llvm::Expected<int> execute(const Words &Command);

/// Runs the Clang command \p Command as a child, with \p Variable naming a
/// private directory that is removed afterwards. Signals are passed on to the
/// child. If a signal ends the child, it then ends this process too.
llvm::Expected<int> executeWithDirectory(const Words &Command,
                                         const char *Variable);

/// Runs \p Command and returns its standard output. If it fails, the error is
/// the first line of its standard error.
llvm::Expected<std::string> capture(const Words &Command);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_SUPPORT_EXECUTE_H
