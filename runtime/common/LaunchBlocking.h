// CUDA_LAUNCH_BLOCKING, which the CPU device obeys too.

#ifndef CUDASAN_COMMON_LAUNCHBLOCKING_H
#define CUDASAN_COMMON_LAUNCHBLOCKING_H

#include <cstdlib>
#include <string_view>

namespace cudasan {

// If true, a launch waits for its kernel, and returns that kernel's fault.
inline bool areLaunchesBlocking() {
  static const bool AreBlocking = [] {
    const char *Setting = std::getenv("CUDA_LAUNCH_BLOCKING");
    return Setting && std::string_view(Setting) == "1";
  }();
  return AreBlocking;
}

} // namespace cudasan

#endif // CUDASAN_COMMON_LAUNCHBLOCKING_H
