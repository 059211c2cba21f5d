// The Make rule that -MD and -MMD ask for. Clang's own would leave out the
// headers that only device code includes.

#ifndef CUDASAN_DRIVER_NVCC_DEPENDENCIES_H
#define CUDASAN_DRIVER_NVCC_DEPENDENCIES_H

#include "driver/nvcc/Invocation.h"

namespace cudasan::driver::nvcc {

struct DependencyRule {
  std::string File;
  std::string Target;
  std::string Source;
  bool ListsSystemHeaders = false;
  bool HasPhonyTargets = false;

  /// Has each of Clang's compilations add its headers to the file \p Log.
  [[nodiscard]] Words clangFlags(const std::string &Log) const;
  [[nodiscard]] std::string format(llvm::StringRef LogContents) const;
};

std::optional<DependencyRule> findDependencyRule(const Invocation &I,
                                                 const std::string &Source);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_DEPENDENCIES_H
