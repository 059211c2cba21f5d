// A file for a program that a pass runs.

#ifndef CUDASAN_PASSES_SUPPORT_TEMPORARYFILE_H
#define CUDASAN_PASSES_SUPPORT_TEMPORARYFILE_H

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Signals.h"

namespace cudasan {

class TemporaryFile {
public:
  explicit TemporaryFile(llvm::StringRef Suffix)
      : Failure(llvm::sys::fs::createTemporaryFile("cudasan", Suffix, Path)),
        Remover(Path) {
    llvm::sys::RemoveFileOnSignal(Path);
  }

  llvm::SmallString<128> Path;
  std::error_code Failure;

private:
  llvm::FileRemover Remover;
};

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_TEMPORARYFILE_H
