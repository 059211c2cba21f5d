// Choosing, limiting, synchronizing and resetting devices.

#include "runtime/cpu/api/Device.h"

#include "runtime/cpu/api/Modules.h"
#include "runtime/cpu/api/Stream.h"

#include <charconv>
#include <cstring>
#include <unistd.h>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

static uint64_t readSetting(const char *Name, uint64_t Default, uint64_t Most) {
  const char *Text = std::getenv(Name);
  if (!Text || !*Text)
    return Default;
  const char *End = Text + std::strlen(Text);
  uint64_t Value = 0;
  if (std::from_chars(Text, End, Value).ptr != End || Value < 1 || Value > Most)
    fatal(std::string(Name) + " must be a number from 1 to " +
          std::to_string(Most) + ", not '" + Text + "'");
  return Value;
}

Configuration::Configuration()
    : DeviceCount(readSetting("CUDASAN_CPU_DEVICES", 1, 16)),
      Multiprocessors(readSetting("CUDASAN_CPU_MULTIPROCESSORS", 4, 256)),
      HostMemorySize(uint64_t(sysconf(_SC_PHYS_PAGES)) * getpagesize()),
      // Programs that fill the device still need room for their host copies.
      DeviceMemorySize(
          readSetting("CUDASAN_CPU_MEMORY_MB", HostMemorySize >> 21, 1 << 18)
          << 20) {}

const std::vector<std::unique_ptr<Device>> &api::allDevices() {
  auto &Devices = immortal<std::vector<std::unique_ptr<Device>>>();
  while (int(Devices.size()) < configuration().DeviceCount)
    Devices.push_back(std::make_unique<Device>(Devices.size()));
  return Devices;
}

Device &api::deviceAt(int Ordinal) {
  require(size_t(Ordinal) < allDevices().size(), cudaErrorInvalidDevice);
  return *allDevices()[Ordinal];
}

Device &api::selectedDevice() {
  return deviceAt(callingThread().DeviceOrdinal);
}

// The runtime API takes a reference to the primary context, and keeps it.
static void makeCurrentForRuntime(Device &D) {
  callingThread().HasContext = true;
  if (!D.HasCreatedContext && !std::exchange(D.IsRetainedByRuntime, true)) {
    const Unlocked Scope;
    void *Context = nullptr;
    callDriver("cuDevicePrimaryCtxRetain", &Context, D.Ordinal);
  }
}

Device &api::currentDevice() {
  Device &D = selectedDevice();
  const CallingThread &Caller = callingThread();
  if (Caller.Serves == Client::DriverApi) {
    require(Caller.HasContext, cudaErrorDeviceUninitialized);
    require(D.Serial != 0, cudaErrorContextIsDestroyed);
  } else if (Caller.Serves == Client::RuntimeApi) {
    makeCurrentForRuntime(D);
  }
  D.activate();
  D.requireHealthy();
  return D;
}

void Device::activate() {
  static uint64_t LastSerial;
  if (Serial != 0)
    return;
  Serial = ++LastSerial;
  forbidUseAfterFork();
}

bool Device::isReachable(uint64_t Address) {
  const std::lock_guard Lock(apiMutex());
  if (Heap && Heap->holds(Address))
    return true;
  const Allocation *A = findAllocation(Address);
  return A ? A->isReachableFrom(*this) : findVariableAt(Address) != nullptr;
}

void *Device::allocateFromHeap(size_t Size) {
  const std::lock_guard Lock(apiMutex());
  try {
    if (!Heap)
      Heap =
          std::make_unique<DeviceHeap>(*this, Limits[cudaLimitMallocHeapSize]);
  } catch (const Failure &) {
    return nullptr;
  }
  return Heap->allocate(Size);
}

void Device::freeToHeap(void *Pointer) {
  const std::lock_guard Lock(apiMutex());
  if (Pointer && !(Heap && Heap->release(Pointer)))
    fatal("a kernel freed a pointer that is not a live result of its malloc");
}

cudaError_t cudaGetDeviceCount(int *Count) {
  return call([&] { deref(Count) = configuration().DeviceCount; });
}

cudaError_t cudaGetDevice(int *Ordinal) {
  return call([&] { deref(Ordinal) = callingThread().DeviceOrdinal; });
}

cudaError_t cudaSetDevice(int Ordinal) {
  return call([&] {
    deviceAt(Ordinal).activate();
    callingThread().DeviceOrdinal = Ordinal;
    makeCurrentForRuntime(selectedDevice());
  });
}

// The devices are all alike.
cudaError_t cudaChooseDevice(int *Ordinal, const cudaDeviceProp *Wanted) {
  return call([&] {
    require(Wanted);
    deref(Ordinal) = 0;
  });
}

void Device::setFlags(unsigned Given) {
  const unsigned Schedule = Given & cudaDeviceScheduleMask;
  require(!(Given & ~cudaDeviceMask) && !(Schedule & (Schedule - 1)));
  Flags = Given | cudaDeviceMapHost;
}

cudaError_t cudaSetDeviceFlags(unsigned Flags) {
  return call([&] { selectedDevice().setFlags(Flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned *Flags) {
  return call([&] { deref(Flags) = selectedDevice().Flags; });
}

cudaError_t cudaInitDevice(int Ordinal, unsigned DeviceFlags, unsigned Flags) {
  return call([&] {
    Device &D = deviceAt(Ordinal);
    require(!(Flags & ~cudaInitDeviceFlagsAreValid));
    if (Flags)
      D.setFlags(DeviceFlags);
    D.activate();
  });
}

void api::synchronizeDevice(Device &D) {
  forbidCapturesOn(D);
  waitForDevice(D);
  D.requireHealthy();
}

cudaError_t cudaDeviceSynchronize() {
  return call([] { synchronizeDevice(currentDevice()); });
}

void api::resetDevice(Device &D) {
  waitUntil([&D] { return D.PendingTasks.empty(); });
  destroyStreamsAndEvents(D);
  releaseAllocations(D);
  resetModules(D);
  static_cast<DeviceState &>(D) = DeviceState();
  for (const auto &Other : allDevices())
    Other->Peers.erase(D.Ordinal);
}

cudaError_t cudaDeviceReset() {
  return call([] { resetDevice(selectedDevice()); });
}

static size_t &limitOf(Device &D, cudaLimit Limit) {
  require(D.Limits.count(Limit), cudaErrorUnsupportedLimit);
  return D.Limits[Limit];
}

cudaError_t cudaDeviceGetLimit(size_t *Value, cudaLimit Limit) {
  return call([&] { deref(Value) = limitOf(currentDevice(), Limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit Limit, size_t Value) {
  return call([&] {
    constexpr size_t MaxStack = 512 << 10;
    Device &D = currentDevice();
    if (Limit == cudaLimitStackSize) {
      require(Value <= MaxStack);
      Value = roundUp(Value, 16);
    }
    if (Limit == cudaLimitMallocHeapSize) {
      waitForDevice(D);
      require(!D.Heap);
      require(Value <= configuration().DeviceMemorySize - D.UsedMemory,
              cudaErrorMemoryAllocation);
    }
    limitOf(D, Limit) = Value;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *Config) {
  return call([&] { deref(Config) = currentDevice().CacheConfig; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache Config) {
  return call([&] {
    require(unsigned(Config) <= cudaFuncCachePreferEqual);
    currentDevice().CacheConfig = Config;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int *CanAccess, int Ordinal, int Peer) {
  return call(
      [&] { deref(CanAccess) = &deviceAt(Ordinal) != &deviceAt(Peer); });
}

cudaError_t cudaDeviceGetP2PAttribute(int *Value, cudaDeviceP2PAttr Attribute,
                                      int From, int To) {
  return call([&] {
    require(&deviceAt(From) != &deviceAt(To), cudaErrorInvalidDevice);
    deref(Value) = Attribute == cudaDevP2PAttrAccessSupported ||
                   Attribute == cudaDevP2PAttrNativeAtomicSupported;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int Peer, unsigned Flags) {
  return call([&] {
    Device &D = currentDevice();
    require(&deviceAt(Peer) != &D, cudaErrorInvalidDevice);
    require(Flags == 0);
    require(D.Peers.insert(Peer).second, cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int Peer) {
  return call([&] {
    require(currentDevice().Peers.erase(deviceAt(Peer).Ordinal),
            cudaErrorPeerAccessNotEnabled);
  });
}

// With no cache to reset and no profiler attached, these have nothing to do.
static cudaError_t touchDevice() {
  return call([] { currentDevice(); });
}
cudaError_t cudaCtxResetPersistingL2Cache() { return touchDevice(); }
cudaError_t cudaProfilerStart() { return touchDevice(); }
cudaError_t cudaProfilerStop() { return touchDevice(); }
