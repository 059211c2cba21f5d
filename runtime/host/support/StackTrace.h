// Host stacks: cheap to capture, and symbolized only for a report. Any thread
// may call these.

#ifndef CUDASAN_HOST_SUPPORT_STACKTRACE_H
#define CUDASAN_HOST_SUPPORT_STACKTRACE_H

#include "runtime/host/support/LoadedLibraries.h"
#include "runtime/host/support/Types.h"

namespace cudasan {

struct CapturedStack {
  std::vector<uintptr_t> ReturnAddresses;
  // The binary that called CUDA. It may be unloaded before a report needs it.
  Binary Caller = {};
  std::vector<const StackFrame *> PythonFrames = {};
  // As python::currentTest gave it.
  const char *Test = nullptr;
};

// Equal stacks share one trace, which lives as long as the process.
using StackTrace = const CapturedStack *;

StackTrace captureStack();
// For a call from within a library. Under Python, it leaves out the native
// frames, which are many and say little.
StackTrace captureUserStack();

// From the user's call into CUDA up to main or the test, with Python's frames
// in place of the interpreter's. Null gives an empty stack. If the call went
// through the runtime API to the driver, Call becomes the runtime's function.
Stack symbolize(StackTrace Trace, std::string *Call = nullptr);

// Returns Name itself if it is not a mangled name.
std::string demangle(const std::string &Name);

// `fill<int>`, from `void fill<int>(int*)`.
std::string launchName(std::string Signature);

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_STACKTRACE_H
