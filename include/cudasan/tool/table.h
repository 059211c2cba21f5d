// What a tool's host side gives the runtime. It is no part of the interface.

#ifndef CUDASAN_TOOL_TABLE_H
#define CUDASAN_TOOL_TABLE_H

#include "../tool.h"

namespace cudasan::tool {

// Every object has a copy of the tool, and the runtime uses the first.
struct Table {
  const char *Name;
  size_t StateSize, StateAlignment;
  // Runs the tool's static constructors.
  void (*Initialize)();
  // Null if the tool leaves them out.
  decltype(&cudasan_on_allocation) OnAllocation;
  decltype(&cudasan_on_free) OnFree;
  decltype(&cudasan_on_copy) OnCopy;
  decltype(&cudasan_on_launch) OnLaunch;
  decltype(&cudasan_on_report) OnReport;
  decltype(&cudasan_on_device_end) OnDeviceEnd;
  decltype(&cudasan_on_exit) OnExit;
};

} // namespace cudasan::tool

#endif // CUDASAN_TOOL_TABLE_H
