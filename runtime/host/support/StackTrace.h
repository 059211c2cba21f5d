// Host stacks: cheap to capture, and symbolized only for a report. Any thread
// may call these.

#ifndef CUDASAN_HOST_SUPPORT_STACKTRACE_H
#define CUDASAN_HOST_SUPPORT_STACKTRACE_H

#include "runtime/host/support/Types.h"

namespace cudasan {

// Equal stacks share one trace, which lives as long as the process.
using StackTrace = const std::vector<uintptr_t> *;

StackTrace captureStack();

// From the user's call into CUDA up to main. Null gives an empty stack.
Stack symbolize(StackTrace Trace);

// Returns Name itself if it is not a mangled name.
std::string demangle(const std::string &Name);

// `fill<int>`, from `void fill<int>(int*)`.
std::string launchName(std::string Signature);

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_STACKTRACE_H
