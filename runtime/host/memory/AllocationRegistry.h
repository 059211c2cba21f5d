// The process's devices, allocations and recent launches, and the lock that
// guards them. Every report needs that lock. Any thread may call it.

#ifndef CUDASAN_HOST_MEMORY_ALLOCATIONREGISTRY_H
#define CUDASAN_HOST_MEMORY_ALLOCATIONREGISTRY_H

#include "runtime/host/device/Device.h"
#include "runtime/host/device/LaunchLog.h"
#include "runtime/host/memory/AllocationMap.h"

#include <atomic>
#include <set>

namespace cudasan {

class AllocationRegistry {
public:
  // Holds the lock. Its destructor posts the changes to the devices' tables.
  // Never keep a Locked across a call to CUDA: that call could be waiting for a
  // kernel that is waiting for its report.
  class Locked {
  public:
    explicit Locked(AllocationRegistry &Owner)
        : Owner(Owner), Lock(Owner.Mutex) {}
    ~Locked() { Owner.postUpdates(); }

    AllocationMap *operator->() const { return &Owner.Allocations; }
    AllocationMap &operator*() const { return Owner.Allocations; }
    // Context is a ContextId::Serial.
    LaunchLog &launchLog(uint64_t Context) const {
      return Owner.LaunchLogs[Context];
    }

  private:
    AllocationRegistry &Owner;
    const std::lock_guard<std::mutex> Lock;
  };

  explicit AllocationRegistry(std::unique_ptr<Backend> Cuda)
      : Cuda(std::move(Cuda)) {}

  Backend &backend() const { return *Cuda; }
  Locked lock() { return Locked(*this); }
  // A copy of the allocation whose footprint holds Address.
  std::optional<Allocation> find(uint64_t Address);

  // Null if there is no current context.
  std::shared_ptr<Device> currentDevice();
  std::shared_ptr<Device> findDevice(uint64_t Serial);
  std::vector<std::shared_ptr<Device>> allDevices();
  void dropDevice(void *Handle);
  // Records whether the current device can reach the memory of the device whose
  // ordinal is Peer.
  void setPeerAccess(int Peer, bool IsEnabled);

  // Records what CUDA has just allocated in the current context.
  void add(Allocation A);
  uint64_t addedCount() const { return Added; }
  void flushShadow();

private:
  void postUpdates();
  bool reaches(const Device &From, uint64_t Owner) const;
  void post(Device &To, std::vector<ShadowUpdate> Updates) const;

  const std::unique_ptr<Backend> Cuda;
  // Orders the creation of devices, which calls CUDA.
  std::mutex OpenMutex;
  std::atomic<uint64_t> Added = 0;

  std::mutex Mutex;
  AllocationMap Allocations;
  std::map<uint64_t, LaunchLog> LaunchLogs;
  std::map<uint64_t, std::shared_ptr<Device>> Devices;
  // Pairs of ordinals: a device, and a peer whose memory it can reach.
  std::set<std::pair<int, int>> PeerAccess;
  // By ordinal, the serial of a device's context before its last reset.
  std::map<int, uint64_t> EarlierContexts;
};

// Whether cuda-uninit has been set up on the device.
inline bool tracksUninit(Device &D) { return D.features().find<MarkSink>(); }

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_ALLOCATIONREGISTRY_H
