// Turns a Request into the Clang command that cudasan-clang++ runs.
// Planning touches neither the file system nor the environment.

#ifndef CUDASAN_DRIVER_CLANG_PLAN_H
#define CUDASAN_DRIVER_CLANG_PLAN_H

#include "driver/clang/Toolchain.h"

namespace cudasan::driver {

/// The command to run, starting with the program.
Words planCommand(const Request &R, const Toolchain &T);

/// The linker's --wrap flags. With InstallLayout::WrapArchive, they send the
/// runtime the CUDA calls of objects that the plugin did not compile.
Words wrapFlags();

/// Linker flags that go before the objects, and pull in the wrappers. Every
/// object for the CPU device defines CUDA's functions; ld keeps one copy, and
/// does not search an archive for the symbols that a dropped copy refers to.
Words earlyLinkFlags(const Request &R, const InstallLayout &Install);

/// Adds -cudasan-Name=Value. A plain -mllvm would also reach the assembler and
/// the link-time optimizer, which have not loaded the plugin.
void addPluginOption(Words &Out, llvm::StringRef Name, llvm::StringRef Value);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CLANG_PLAN_H
