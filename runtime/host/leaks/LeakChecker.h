// The option detect_leaks: reports the allocations that the program never
// freed, those from the device heap included.

#ifndef CUDASAN_HOST_LEAKS_LEAKCHECKER_H
#define CUDASAN_HOST_LEAKS_LEAKCHECKER_H

#include "runtime/host/events/Observer.h"
#include "runtime/host/memory/ForeignMemory.h"

namespace cudasan {

class LeakChecker final : public Observer {
public:
  LeakChecker(AllocationRegistry &Registry, ForeignMemory &Foreign,
              Reporter &Reports)
      : Registry(Registry), Foreign(Foreign), Reports(Reports) {}

  // Call it at exit, after everything else has been printed, since a leak ends
  // the process.
  void reportLeaks();

  void onDeviceEnd(Device &D, DeviceEnd Why) override;

private:
  void findLeaksAtReset(Device &D);

  AllocationRegistry &Registry;
  ForeignMemory &Foreign;
  Reporter &Reports;
  // The leaks that had to be found while their device was still there. Guarded
  // by the registry's lock.
  std::vector<Report> EarlyLeaks;
};

} // namespace cudasan

#endif // CUDASAN_HOST_LEAKS_LEAKCHECKER_H
