// The list that track_unused_memory prints at exit. Any thread may call it.

#ifndef CUDASAN_HOST_UNINIT_UNUSEDMEMORY_H
#define CUDASAN_HOST_UNINIT_UNUSEDMEMORY_H

#include "runtime/host/uninit/UninitTracker.h"

#include <set>

namespace cudasan {

class UnusedMemory final : public Observer {
public:
  UnusedMemory(AllocationRegistry &Registry, UninitTracker &Uninit)
      : Registry(Registry), Uninit(Uninit) {}

  void print();

  void onLifetimeEnd(const Allocation &A, const CallRecord &,
                     const StreamInfo *Stream) override {
    measure(A, Stream);
  }
  void onDeviceEnd(Device &D, DeviceEnd) override;

private:
  void measure(const Allocation &A, const StreamInfo *Stream = nullptr);

  struct Place {
    CallRecord Call;
    uint64_t Allocations = 0, Bytes = 0, Unwritten = 0;
  };

  AllocationRegistry &Registry;
  UninitTracker &Uninit;

  std::mutex Mutex;
  std::map<StackTrace, Place> Places;
  // The program's static destructors may free these allocations after they are
  // measured, which must not count them twice.
  std::set<std::shared_ptr<AllocationMarks>> LiveWhenMeasured;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_UNUSEDMEMORY_H
