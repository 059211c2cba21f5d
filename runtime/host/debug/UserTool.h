// Passes events to the host side of the program's custom tool, if it has one.
// The tool's callbacks run one at a time. Any thread may call it.

#ifndef CUDASAN_HOST_DEBUG_USERTOOL_H
#define CUDASAN_HOST_DEBUG_USERTOOL_H

#include "runtime/host/events/Observer.h"

namespace cudasan {

class UserTool final : public Observer {
public:
  // Each object that was built with the tool brings a copy. The first is used.
  void install(const tool::Table &Tool);

  void beforeModuleBind(Device &D, const KernelInfo &,
                        abi::ModuleState &State) override;
  void onAllocate(const Allocation &A) override;
  void onFree(const Allocation &A, const CallRecord &Call) override;
  void onCopy(const Transfer &T, const CopyCall &Call) override;
  void afterLaunch(const LaunchEvent &L, cudaError_t Result) override;
  void onReport(const Report &R) override;
  void onDeviceEnd(Device &D, DeviceEnd) override { deliverState(D); }
  void onTerminate(const Report *, Device *Failed) override;

private:
  template <class Callback> bool has(Callback tool::Table::*Which) const;
  template <class Callback, class... Arguments>
  void call(Callback tool::Table::*Which, const Arguments &...Given);
  // Zero if there is no tool, or it has no state on the device.
  size_t stateSize() const;
  void deliverState(Device &D);

  std::atomic<const tool::Table *> Installed = nullptr;
  std::recursive_mutex Mutex;
  std::atomic<bool> HasExited = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEBUG_USERTOOL_H
