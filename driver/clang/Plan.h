// The second of the wrapper's three steps: the Clang command for a request.
// Planning touches neither the file system nor the environment.

#ifndef CUDASAN_DRIVER_CLANG_PLAN_H
#define CUDASAN_DRIVER_CLANG_PLAN_H

#include "driver/clang/Toolchain.h"

namespace cudasan::driver {

/// The command to run, starting with the program.
Words planCommand(const Request &R, const Toolchain &T);

/// With Layout::WrapArchive, these send the CUDA calls of objects that the
/// plugin never saw to the runtime.
Words wrapFlags();

/// What goes before the objects. Those of the CPU device all define CUDA's
/// functions, and ld searches no archive for a symbol in a copy that it drops.
Words earlyLinkFlags(const Request &R, const Layout &Parts);

/// Adds -cudasan-Name=Value. A plain -mllvm would also reach the assembler and
/// the link-time optimizer, which have not loaded the plugin.
void addPluginOption(Words &Out, llvm::StringRef Name, llvm::StringRef Value);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CLANG_PLAN_H
