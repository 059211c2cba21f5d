// What ran: the launches of each kernel and library, with and without checks.

#ifndef CUDASAN_DRIVER_RUNS_LAUNCHTABLE_H
#define CUDASAN_DRIVER_RUNS_LAUNCHTABLE_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>
#include <vector>

namespace cudasan::driver {

struct LaunchCounts {
  uint64_t All = 0, Checked = 0;

  [[nodiscard]] uint64_t unchecked() const { return All - Checked; }
  /// "3 of 4 launches checked".
  [[nodiscard]] std::string describe() const;
  void add(LaunchCounts More);
};

struct KernelLaunches {
  /// The program or shared library that launched the kernel.
  llvm::StringRef Library;
  llvm::StringRef Kernel;
  LaunchCounts Counts;

  /// "gemm in libblas.so: 0 of 4 launches checked".
  [[nodiscard]] std::string describe() const;
};

struct LibraryLaunches {
  llvm::StringRef Library;
  uint64_t Kernels = 0;
  LaunchCounts Counts;

  /// "libblas.so: 0 of 4 launches checked (2 kernels)".
  [[nodiscard]] std::string describe() const;
};

/// Its lists have the most unchecked launches first, and point into the table.
class LaunchTable {
public:
  /// An empty name is one that the runtime could not find.
  void add(llvm::StringRef Library, llvm::StringRef Kernel,
           LaunchCounts Counts);

  [[nodiscard]] bool empty() const { return Rows.empty(); }
  [[nodiscard]] LaunchCounts total() const;
  [[nodiscard]] std::vector<KernelLaunches> kernels() const;
  [[nodiscard]] std::vector<LibraryLaunches> libraries() const;

private:
  /// By library, and then by kernel.
  std::map<std::string, std::map<std::string, LaunchCounts>> Rows;
};

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_RUNS_LAUNCHTABLE_H
