// The last check of `cudasan doctor`: builds and runs a small bug and its
// correct twin, as a user would.

#ifndef CUDASAN_DRIVER_CUDASAN_TRIAL_H
#define CUDASAN_DRIVER_CUDASAN_TRIAL_H

#include "llvm/Support/Error.h"

#include <string>

namespace cudasan::driver {

/// Says how the wrapper \p Compiler caught the bug, or what went wrong and what
/// to do about it. Sets \p Built to whether the program compiled and linked.
llvm::Expected<std::string> runTrial(const std::string &Compiler, bool OnGpu,
                                     bool &Built);

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_CUDASAN_TRIAL_H
