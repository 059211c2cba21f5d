// Reads the log that runtime/common/ClangErrorLog.h describes.

#ifndef CUDASAN_DRIVER_NVCC_CLANGERRORS_H
#define CUDASAN_DRIVER_NVCC_CLANGERRORS_H

#include "llvm/Support/JSON.h"

namespace cudasan::driver::nvcc {

/// Byte offsets in a file, as Clang read it.
struct SourcePlace {
  std::string File;
  /// Where the diagnostic's caret points.
  size_t Begin = 0;
  /// The end of the token that starts at Begin.
  size_t TokenEnd = 0;
  /// The end of the diagnostic's source range, or of the macro body at Begin if
  /// the range runs past that.
  size_t RangeEnd = 0;
};

struct ClangDiagnostic {
  /// A clang::diag constant.
  unsigned Id = 0;
  /// A note belongs to the last error before it.
  bool IsNote = false;
  llvm::json::Array Arguments;
  /// In each macro body that it came from, innermost first; then in the file.
  std::vector<SourcePlace> Places;
};

/// Skips a damaged line, such as a crash of Clang may leave.
std::vector<ClangDiagnostic> parseErrorLog(llvm::StringRef Contents);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_CLANGERRORS_H
