// Hands a failure to a debugger or a core dump, and answers from the prompt.

#ifndef CUDASAN_HOST_DEBUG_DEBUGGER_H
#define CUDASAN_HOST_DEBUG_DEBUGGER_H

#include "runtime/host/device/Device.h"

#include <functional>

namespace cudasan {

// At start-up.
void arrangeCoreDump(Backend &Below);
bool mayStopThreads();

// Does what break_on_error and coredump ask for. Failed is null if the fault is
// the host's. The process must end when this returns.
void stopAfterReport(const Report &R, Device *Failed);

// Prints what Describe returns. A debugger lets the other threads run during a
// call, and this keeps them from ending the process. Describe gets the object
// of the report, if there was one.
void answerDebugger(
    const std::function<std::string(const std::optional<Region> &)> &Describe);

} // namespace cudasan

#endif // CUDASAN_HOST_DEBUG_DEBUGGER_H
