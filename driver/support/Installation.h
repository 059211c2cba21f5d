// Finds Clang and cudasan's own parts. Each error is one line with the cause
// and its remedy, which the wrapper and `cudasan doctor` share.

#ifndef CUDASAN_DRIVER_SUPPORT_INSTALLATION_H
#define CUDASAN_DRIVER_SUPPORT_INSTALLATION_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cudasan::driver {

/// With this option and a path, cudasan-ptxas only passes its command line on.
constexpr char ForwardToPtxas[] = "--cudasan-forward-to=";

/// Where cudasan's files are, whether or not they exist.
struct InstallLayout {
  std::string BinDir;
  std::string Wrapper;
  std::string Nvcc;
  std::string Ptxas;
  std::string Lifter;
  std::string IncludeDir;
  std::string Header;
  std::string LibDir;
  std::string Plugin;
  std::string Frontend;
  std::string Runtime;
  std::string CpuDevice;
  std::string Preload;
  std::string StartArchive;
  std::string PlainArchive;
  std::string ShimDir;
  std::string Shim;
  std::string NvccShim;
};

/// The layout of the tree whose bin/, include/ and lib/ are in \p Root.
InstallLayout layoutAt(llvm::StringRef Root);

/// The layout around the running executable, once symbolic links are resolved.
InstallLayout findLayout(const char *Argv0);

/// Fails if \p Path, one of the files of a InstallLayout, is missing.
llvm::Error requireInstalled(llvm::StringRef Path);

/// The Clang that CUDASAN_CLANG names, or else the one that CMake found. A
/// search of PATH skips cudasan's own clang++.
llvm::Expected<std::string> findClang(const InstallLayout &Install);

/// Checks that \p Clang can load the plugin, by the version at the end of its
/// resource directory, and returns that directory.
llvm::Expected<std::string> findResourceDir(llvm::StringRef Clang);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_SUPPORT_INSTALLATION_H
