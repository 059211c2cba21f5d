// Rewrites a few things that nvcc accepts and Clang does not, at the places
// that Clang's errors name. Only copies change, and each line keeps its number.

#ifndef CUDASAN_DRIVER_NVCC_REPAIRS_H
#define CUDASAN_DRIVER_NVCC_REPAIRS_H

#include "driver/nvcc/ClangErrors.h"

#include <map>
#include <string>

namespace cudasan::driver::nvcc {

/// The text of files, by their real paths.
using RepairedFiles = std::map<std::string, std::string>;

/// \p Errors are from a compile that read \p Files in place of the originals.
/// Returns whether \p Files changed.
bool repair(RepairedFiles &Files, llvm::ArrayRef<ClangDiagnostic> Errors);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_REPAIRS_H
