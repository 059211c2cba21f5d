// Saved runs: directories of JSON Lines files, one for each process.
// docs/nightly.md describes the records.

#ifndef CUDASAN_DRIVER_RUNS_SAVEDRUN_H
#define CUDASAN_DRIVER_RUNS_SAVEDRUN_H

#include "driver/runs/Results.h"

namespace cudasan::driver {

constexpr int64_t SavedFormat = 1;

enum class Detail : uint8_t {
  Full,
  /// Enough to recognize each finding, as a baseline needs.
  Identity,
};

/// Merges the files in \p Paths, and those at any depth of its directories.
/// The results point into \p Sources.
llvm::Expected<Results> readSavedRuns(llvm::ArrayRef<std::string> Paths,
                                      SourceTree &Sources, Detail Keep);

/// The files that processes have saved directly in \p Directory.
llvm::Expected<std::vector<std::string>>
listProcessFiles(llvm::StringRef Directory);

/// "'ctest -j2' exited with status 8".
std::string describeEnding(llvm::StringRef Command, int64_t Status);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_SAVEDRUN_H
