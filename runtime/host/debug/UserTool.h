// Calls the host side of the program's custom tool, if it has one. Any thread
// may call these.

#ifndef CUDASAN_HOST_DEBUG_USERTOOL_H
#define CUDASAN_HOST_DEBUG_USERTOOL_H

#include "runtime/host/device/Device.h"
#include "runtime/host/device/LaunchLog.h"
#include "runtime/host/memory/AllocationMap.h"
#include "runtime/host/memory/Transfer.h"

namespace cudasan::tools {

void add(const tool::Table &Tool);
// Zero if the tool has no state.
size_t stateSize();

void allocated(const Allocation &A);
void freed(const Allocation &A, const char *Call);
void copied(const Transfer &T, const char *Call);
void launched(const KernelInfo *Info, const LaunchShape &Shape);
void reported(const Report &R);
void finishDevice(Device &D);
// Failed, unless it is null, has a thread that awaits the end of the process.
void exit(Device *Failed = nullptr);

} // namespace cudasan::tools

#endif // CUDASAN_HOST_DEBUG_USERTOOL_H
