// Maps the paths in saved runs, which are those of the machines that built the
// programs, to the checkout on this one.

#ifndef CUDASAN_DRIVER_RUNS_SOURCETREE_H
#define CUDASAN_DRIVER_RUNS_SOURCETREE_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cudasan::driver {

struct SourceFile {
  /// Relative to the checkout if the file is in it, or else as it was saved.
  std::string Path;
  /// What the saved path has before Path: the other machine's checkout.
  std::string Prefix;
  bool IsInTree = false;

  /// False for "(./app+0x1f)", the place of a frame with no debug information.
  [[nodiscard]] bool isSource() const;
  /// The part of the path that is the same on every machine.
  [[nodiscard]] llvm::StringRef identity() const;
};

struct SourceLine {
  unsigned Number;
  std::string Text;
};

class SourceTree {
public:
  /// An empty \p Root means the Git checkout around the working directory, or
  /// that directory if there is none.
  static llvm::Expected<SourceTree> open(llvm::StringRef Root);

  /// Ends with a slash.
  [[nodiscard]] const std::string &root() const { return Root; }

  /// The result lives as long as this tree.
  const SourceFile &find(llvm::StringRef SavedPath, bool IsUsers);

  /// A file to stand for the whole checkout: its README, or else its first
  /// file by name.
  [[nodiscard]] SourceFile frontPage() const;

  /// The lines around \p Line, or none unless that line still reads \p Text.
  [[nodiscard]] std::vector<SourceLine> linesAround(const SourceFile &File,
                                                    unsigned Line,
                                                    llvm::StringRef Text) const;

private:
  std::string Root;
  llvm::StringMap<SourceFile> Files;
};

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_SOURCETREE_H
