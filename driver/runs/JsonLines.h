// Reads a file of JSON objects, one on each line, in bounded memory.

#ifndef CUDASAN_DRIVER_RUNS_JSONLINES_H
#define CUDASAN_DRIVER_RUNS_JSONLINES_H

#include "llvm/Support/JSON.h"

namespace cudasan::driver {

struct LinesRead {
  uint64_t Records = 0;
  /// The file ends inside a record.
  bool IsCut = false;
};

/// An error, from \p Visit too, begins with the file and the line.
llvm::Expected<LinesRead> readJsonLines(
    const std::string &Path,
    llvm::function_ref<llvm::Error(const llvm::json::Object &)> Visit);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_JSONLINES_H
