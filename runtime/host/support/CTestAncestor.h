// Finds the CTest test that this process is part of. CTest does not tell a test
// its name, so `cudasan run` looks that up in CTest's log after the run.

#ifndef CUDASAN_HOST_SUPPORT_CTESTANCESTOR_H
#define CUDASAN_HOST_SUPPORT_CTESTANCESTOR_H

#include <optional>
#include <string>
#include <sys/types.h>

namespace cudasan {

struct CTestAncestor {
  // The process that CTest started: this one, or one of its ancestors.
  pid_t Test;
  // The path of the log that CTest is writing.
  std::string Log;
};

// The nearest, if tests run CTest themselves. Empty if /proc shows none.
std::optional<CTestAncestor> findCTestAncestor();

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_CTESTANCESTOR_H
