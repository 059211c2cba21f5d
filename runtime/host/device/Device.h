// The runtime's state in one context. It owns the parts, and binds each module
// to them. Any thread may call it.

#ifndef CUDASAN_HOST_DEVICE_DEVICE_H
#define CUDASAN_HOST_DEVICE_DEVICE_H

#include "runtime/host/device/DeviceLimits.h"
#include "runtime/host/device/DeviceShadow.h"
#include "runtime/host/device/FaultMailbox.h"
#include "runtime/host/device/KernelCache.h"

namespace cudasan {

class Device;

// The events of loading a kernel. Each comes with the device's lock held.
class KernelObserver {
public:
  virtual ~KernelObserver() = default;

  // The kernel is new to the device. State is about to be copied into the
  // kernel's module, if that has checks, and a feature may add its addresses.
  // State keeps them for later modules.
  virtual void beforeModuleBind(Device &, const KernelInfo &,
                                abi::ModuleState & /*State*/) {}
  // The module of a new kernel with checks has received the state. A feature
  // may attach its own state to the kernel.
  virtual void afterModuleBind(Device &, KernelInfo &) {}
};

class Device {
public:
  // Destroy it only after its context has ended, since that maps the mailbox.
  Device(ContextId Id, std::unique_ptr<BackendContext> Opened);

  ContextId id() const { return Id; }
  int ordinal() const { return Ordinal; }
  BackendContext &context() const { return *Context; }
  Pollers &pollers() { return RunningPollers; }
  DeviceShadow &shadow() { return Shadow; }
  FaultMailbox &mailbox() { return Mailbox; }
  DeviceLimits &limits() { return Limits; }
  // The address of the device's abi::Scratch.
  uint64_t scratch() const { return Scratch; }

  // The device's lock. It is held across calls to CUDA, so reporting must never
  // need it; see support/LockOrder.h.
  std::unique_lock<std::mutex> lock() { return std::unique_lock(CudaMutex); }
  // What modules are given when they are bound. Hold the lock.
  abi::ModuleState &moduleState() { return State; }
  // Hold the lock to attach a feature's state.
  DeviceAttachments &features() { return Features; }

  // Binds the kernel's module to this device, and makes room for its checks.
  // Call it wherever CUDA loads the kernel, since both may wait for the device.
  // The result lives as long as the device.
  const KernelInfo &prepare(void *Kernel, KernelObserver &Observers);

  // The kernel's copy with that suffix, or null. Hold the lock. The copy must
  // live as long as the device, and cannot be launched until it is loaded.
  std::unique_ptr<KernelCopy> findCopy(const KernelInfo &Info,
                                       const char *Suffix);

  // The device memory that the runtime and its features have taken.
  size_t deviceBytes();

private:
  void bindModule(KernelInfo &Info, KernelObserver &Observers);
  void loadCopies();

  const ContextId Id;
  const std::unique_ptr<BackendContext> Context;
  const int Ordinal;
  std::mutex CudaMutex;
  Pollers RunningPollers;
  DeviceAttachments Features;
  DeviceShadow Shadow;
  const uint64_t Scratch;
  FaultMailbox Mailbox;
  DeviceLimits Limits;
  KernelCache Kernels;
  // Each comes with its kernel's KernelInfo::Unloads.
  std::vector<std::pair<KernelCopy *, uint64_t>> UnloadedCopies;
  abi::ModuleState State = {};
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_DEVICE_H
