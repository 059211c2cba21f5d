// The devices that the library presents. They last as long as the process.

#ifndef CUDASAN_CPU_API_DEVICE_H
#define CUDASAN_CPU_API_DEVICE_H

#include "runtime/cpu/api/Memory.h"
#include "runtime/cpu/api/Scheduler.h"
#include "runtime/cpu/simt/Grid.h"

#include <set>
#include <thread>

namespace cudasan::cpu::api {

// An H100's limits.
constexpr int MaxBlockThreads = 1024;
constexpr int MaxBlockDepth = 64;
constexpr int MaxGridWidth = 0x7FFFFFFF;
constexpr int MaxGridHeight = 65535;
constexpr int MaxMultiprocessorThreads = 2048;
constexpr int MaxMultiprocessorBlocks = 32;
constexpr int DefaultSharedLimit = 48 << 10;
constexpr int OptInSharedLimit = 227 << 10;
constexpr int ReservedSharedPerBlock = 1 << 10;
constexpr int SharedPerMultiprocessor = 228 << 10;
constexpr int RegistersPerMultiprocessor = 65536;
constexpr int MaxPitch = 0x7FFFFFFF;
constexpr int GreatestStreamPriority = -5;

// Read from the environment on first use; a bad value is fatal.
struct Configuration {
  Configuration();

  int DeviceCount;
  int Multiprocessors;
  uint64_t HostMemorySize;
  uint64_t DeviceMemorySize;
};

inline const Configuration &configuration() {
  return immortal<Configuration>();
}

// What cudaDeviceReset forgets.
struct DeviceState {
  // Zero until the device is used. No two lives of any device share one.
  uint64_t Serial = 0;
  // Once a kernel has failed, so does everything else.
  cudaError_t Fault = cudaSuccess;
  unsigned Flags = cudaDeviceMapHost;
  cudaFuncCache CacheConfig = cudaFuncCachePreferNone;
  std::map<cudaLimit, size_t> Limits = {
      {cudaLimitStackSize, 1024},
      {cudaLimitPrintfFifoSize, 1 << 20},
      {cudaLimitMallocHeapSize, 8 << 20},
      {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64},
      {cudaLimitPersistingL2CacheSize, 0}};
  std::set<int> Peers;

  cudaStream_t LegacyStream = nullptr;
  // By CallingThread::Serial.
  std::map<uint64_t, cudaStream_t> ThreadStreams;
  // By stream, the last task of each blocking stream that the legacy stream has
  // yet to wait for.
  std::map<uint64_t, TaskRef> BlockingTails;

  std::shared_ptr<Usage> GraphUsage = std::make_shared<Usage>();
  std::unique_ptr<DeviceHeap> Heap;
};

struct Device final : DeviceServices, DeviceState {
  explicit Device(int Ordinal) : Ordinal(Ordinal) {}

  // Kernels call these three, which take the mutex themselves.
  bool isReachable(uint64_t Address) override;
  void *allocateFromHeap(size_t Size) override;
  void freeToHeap(void *Pointer) override;

  void activate();
  void setFlags(unsigned Given);
  void requireHealthy() const { require(Fault == cudaSuccess, Fault); }

  const int Ordinal;
  uint64_t UsedMemory = 0;
  cudaMemPool_t DefaultPool = nullptr;
  cudaMemPool_t CurrentPool = nullptr;
  std::set<uint64_t> PendingTasks;

  // A device has one context, whose handle is the device's address. It is the
  // primary context, unless cuCtxCreate made it.
  bool HasCreatedContext = false;
  int PrimaryReferences = 0;
  bool IsRetainedByRuntime = false;
};

const std::vector<std::unique_ptr<Device>> &allDevices();
Device &deviceAt(int Ordinal);
// The calling thread's device, whatever its state.
Device &selectedDevice();
// The same, made ready for use. For the driver API, it must be ready already.
Device &currentDevice();
void synchronizeDevice(Device &D);
// Waits for the device's work, and ends its context.
void resetDevice(Device &D);

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_DEVICE_H
