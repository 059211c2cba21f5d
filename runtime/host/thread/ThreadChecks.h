// The host's part in cuda-race and cuda-sync: it gives each device the memory
// for their history, and says at exit how many blocks they checked.

#ifndef CUDASAN_HOST_THREAD_THREADCHECKS_H
#define CUDASAN_HOST_THREAD_THREADCHECKS_H

#include "runtime/host/events/Observer.h"

namespace cudasan {

class ThreadChecks final : public Observer {
public:
  void beforeModuleBind(Device &D, const KernelInfo &Info,
                        abi::ModuleState &State) override;
  void onDeviceEnd(Device &D, DeviceEnd) override;
  void onExit() override;

private:
  // Counts of blocks, over all the devices that have ended.
  std::atomic<uint64_t> Launched = 0, Checked = 0, Unfollowed = 0, Abridged = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_THREAD_THREADCHECKS_H
