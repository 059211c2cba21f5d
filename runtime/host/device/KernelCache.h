// What the runtime knows of the kernels that one device has loaded. It is not
// thread-safe.

#ifndef CUDASAN_HOST_DEVICE_KERNELCACHE_H
#define CUDASAN_HOST_DEVICE_KERNELCACHE_H

#include "runtime/common/BackendContext.h"
#include "runtime/host/support/Attachments.h"

#include <map>
#include <optional>
#include <tuple>

namespace cudasan {

struct KernelId {
  // The kernel in the current context: a CUfunction on a GPU. Null if CUDA has
  // no such kernel.
  void *Handle = nullptr;
  // Another address by which the program knows the kernel, such as cudart's
  // host stub, or null. The runtime only compares it.
  const void *Alias = nullptr;
};

// A feature's own state for one kernel.
class KernelAttachment {
public:
  virtual ~KernelAttachment() = default;
};

// The backend's description, and what has been read from the module since. Once
// the module is bound, nothing changes.
struct KernelInfo : KernelSymbols {
  void *Handle = nullptr;
  // How many libraries the process had unloaded when the kernel was loaded.
  uint64_t Unloads = 0;
  uint32_t SymbolDigest = 0;
  // Empty unless the kernel was built with cuda-uninit.
  std::optional<abi::KernelStores> Stores = {};
  std::vector<abi::StoreWidth> ParameterStoreWidths = {};
  // The text of the parameters' type table; see abi/Types.h.
  std::string Types = {};
  // The checks that no ignorelist has removed, as a set of abi::CheckBit.
  uint8_t RemainingChecks = UINT8_MAX;
  Attachments<KernelAttachment> Features = {};
};

class KernelCache {
public:
  KernelCache(ModuleLoader &Modules, DeviceMemory &Memory)
      : Modules(Modules), Memory(Memory) {}

  // Also returns whether the kernel is new. Unloads is the current count of
  // unloaded libraries. The result lives as long as the cache.
  std::pair<KernelInfo &, bool> findOrDescribe(KernelId Id, uint64_t Unloads);
  // Fills in Stores, ParameterStoreWidths and RemainingChecks.
  void readChecks(KernelInfo &Info);
  void readTypes(KernelInfo &Info);

private:
  void readStores(KernelInfo &Info);

  ModuleLoader &Modules;
  DeviceMemory &Memory;
  // Once a library is unloaded, other kernels may get the same two addresses.
  // So the key ends with the count of unloads.
  std::map<std::tuple<const void *, void *, uint64_t>, KernelInfo> Kernels;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_KERNELCACHE_H
