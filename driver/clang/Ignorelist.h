// Checks the files of -fsanitize-ignorelist= before the plugin reads them.

#ifndef CUDASAN_DRIVER_CLANG_IGNORELIST_H
#define CUDASAN_DRIVER_CLANG_IGNORELIST_H

#include "llvm/Support/Error.h"

namespace cudasan::driver {

/// An error names the file and the line.
llvm::Error checkIgnorelist(const std::string &Path);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CLANG_IGNORELIST_H
