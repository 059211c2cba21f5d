// The runtime's state for the process. Any thread may call it, from start-up
// until the last static destructor. A call that finds a bug does not return.

#ifndef CUDASAN_HOST_SANITIZER_H
#define CUDASAN_HOST_SANITIZER_H

#include "runtime/host/AllocationMap.h"
#include "runtime/host/Device.h"
#include "runtime/host/LaunchLog.h"
#include "runtime/host/Reporter.h"

#include <atomic>
#include <functional>

namespace cudasan {

// The program's own call, to be made at the right moment.
using RealCall = std::function<cudaError_t()>;

struct LaunchRequest {
  const void *HostFunction;
  LaunchShape Shape;
  void *const *Arguments;
};

class Sanitizer {
public:
  explicit Sanitizer(std::unique_ptr<Backend> Below);

  // Records what CUDA has just allocated in the current context.
  void addAllocation(Allocation A);
  // Gives the current device's quarantine back to CUDA; false if it was empty.
  bool drainQuarantine();
  // Real is called only if the memory cannot be quarantined.
  cudaError_t deallocate(uint64_t Address, MemoryKind Kind, const char *Name,
                         const RealCall &Real);
  // For a free whose moment we cannot follow.
  void forget(uint64_t Address);
  void checkRange(uint64_t Address, uint64_t Size, abi::AccessType Type,
                  const char *Name);

  // Makes the kernel ready to run, and returns whether it has checks.
  bool prepareLaunch(const abi::CudaRuntime &Runtime, const LaunchRequest &L);
  void countCheckedLaunch() { ++CheckedLaunches; }
  void flushShadow();

  cudaError_t synchronizeDevice(const RealCall &Real);
  cudaError_t resetDevice(const RealCall &Real);

  Reporter &reporter() { return Reports; }
  void reportDeviceFaults();
  // After a wait for the device.
  void reportRecovered();
  // Gives running kernels a bounded time to finish or fail.
  void finishKernels();
  // Looks for leaks, and says so if nothing was checked.
  void finishProcess();

private:
  struct DeviceRecord {
    std::shared_ptr<Device> State;
    LaunchLog Launches;
  };

  std::shared_ptr<Device> currentDevice();
  std::shared_ptr<Device> findDevice(uint64_t Serial);
  std::vector<std::shared_ptr<Device>> allDevices();
  void dropDevice(void *Handle);
  // Makes the call, and if it succeeds counts Owner's launches as finished.
  bool awaitLaunches(uint64_t Owner, const std::function<bool()> &Wait);
  const Allocation *findFreeable(uint64_t Address, const CallRecord &Call);
  bool trimQuarantine(Device &Owner, uint64_t Limit);
  void postUpdates();

  const std::unique_ptr<Backend> Below;
  Reporter Reports;
  std::mutex MailboxMutex;
  std::vector<Report> HeapLeaks;
  // Orders the creation of devices, which calls CUDA.
  std::mutex OpenMutex;

  // Guards what follows. It is never held across a call to CUDA: that call
  // could be waiting for a kernel that is waiting for its report.
  std::mutex Mutex;
  AllocationMap Allocations;
  std::map<uint64_t, DeviceRecord> Devices;

  std::atomic<uint64_t> CheckedLaunches = 0;
  std::atomic<uint64_t> TrackedAllocations = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_SANITIZER_H
