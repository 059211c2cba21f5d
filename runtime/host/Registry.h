// The process's devices and allocations, and the lock that guards them. Any
// thread may call it.

#ifndef CUDASAN_HOST_REGISTRY_H
#define CUDASAN_HOST_REGISTRY_H

#include "runtime/host/AllocationMap.h"
#include "runtime/host/Device.h"

#include <atomic>

namespace cudasan {

class Registry {
public:
  // Holds the lock, and passes changes on to the devices' tables when it goes.
  // Never keep one across a call to CUDA: that call could be waiting for a
  // kernel that is waiting for its report.
  class Locked {
  public:
    explicit Locked(Registry &Owner) : Owner(Owner), Lock(Owner.Mutex) {}
    ~Locked() { Owner.postUpdates(); }

    AllocationMap *operator->() const { return &Owner.Allocations; }
    AllocationMap &operator*() const { return Owner.Allocations; }

  private:
    Registry &Owner;
    const std::lock_guard<std::mutex> Lock;
  };

  explicit Registry(std::unique_ptr<Backend> Below) : Below(std::move(Below)) {}

  Backend &backend() const { return *Below; }
  Locked lock() { return Locked(*this); }
  // A copy of the allocation whose footprint holds Address.
  std::optional<Allocation> find(uint64_t Address);

  // Null if there is no current context.
  std::shared_ptr<Device> currentDevice();
  std::shared_ptr<Device> findDevice(uint64_t Serial);
  std::vector<std::shared_ptr<Device>> allDevices();
  void dropDevice(void *Handle);
  // The current device can now reach memory that others own.
  void enablePeerAccess();

  // Records what CUDA has just allocated in the current context.
  void add(Allocation A);
  uint64_t addedCount() const { return Added; }
  void flushShadow();

private:
  void postUpdates();

  const std::unique_ptr<Backend> Below;
  // Orders the creation of devices, which calls CUDA.
  std::mutex OpenMutex;
  std::atomic<uint64_t> Added = 0;

  std::mutex Mutex;
  AllocationMap Allocations;
  std::map<uint64_t, std::shared_ptr<Device>> Devices;
};

} // namespace cudasan

#endif // CUDASAN_HOST_REGISTRY_H
