// What the driver's hooks of launches share with those of graphs.

#ifndef CUDASAN_HOST_INTERCEPT_DRIVER_KERNELS_H
#define CUDASAN_HOST_INTERCEPT_DRIVER_KERNELS_H

#include "runtime/host/intercept/cudart/Launches.h"

namespace cudasan::hook {

// A launch's kernel and arguments, in either of the ways that the driver takes
// each.
class DriverLaunch {
public:
  DriverLaunch(void *FunctionOrKernel, const LaunchShape &Shape,
               void **Arguments, void **Extra);
  DriverLaunch(const DriverLaunch &) = delete;

  LaunchRequest Request;

private:
  std::vector<void *> Unpacked;
};

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_DRIVER_KERNELS_H
