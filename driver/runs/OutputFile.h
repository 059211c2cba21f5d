// Files that a reader sees either whole or not at all.

#ifndef CUDASAN_DRIVER_RUNS_OUTPUTFILE_H
#define CUDASAN_DRIVER_RUNS_OUTPUTFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cudasan::driver {

/// Creates the directory of \p Path, and fails if \p Path could not be written.
llvm::Error prepareOutput(const std::string &Path);

/// Writes a temporary file and renames it. Standard output ("-"), a link, a
/// pipe or a device is written in place instead.
llvm::Error
writeAtomically(const std::string &Path,
                llvm::function_ref<void(llvm::raw_ostream &)> Write);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_OUTPUTFILE_H
