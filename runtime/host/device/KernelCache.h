// What the runtime knows of the kernels that one device has loaded. It is not
// thread-safe.

#ifndef CUDASAN_HOST_DEVICE_KERNELCACHE_H
#define CUDASAN_HOST_DEVICE_KERNELCACHE_H

#include "runtime/common/BackendContext.h"
#include "runtime/host/support/Attachments.h"
#include "runtime/host/support/LoadedLibraries.h"

#include <deque>
#include <optional>
#include <unordered_map>

namespace cudasan {

// A feature's own state for one kernel.
class KernelAttachment {
public:
  virtual ~KernelAttachment() = default;
};

// The backend's description, and what has been read from the module since. Once
// the module is bound, nothing changes.
struct KernelInfo : KernelSymbols {
  void *Handle = nullptr;
  // The binary that first named the kernel in a call.
  Binary Caller = {};
  // What countUnloads gave when the kernel was loaded.
  uint64_t Unloads = 0;
  uint32_t SymbolDigest = 0;
  // Empty unless the kernel was built with cuda-uninit.
  std::optional<abi::KernelStores> Stores = {};
  std::vector<abi::StoreKinds> ParameterStores = {};
  // The text of the parameters' type table; see abi/Types.h.
  std::string Types = {};
  // The checks that no ignorelist has removed, as a set of abi::CheckBit.
  uint8_t RemainingChecks = UINT8_MAX;
  Attachments<KernelAttachment> Features = {};

  bool isFromLibrary() const { return !hasChecks() && !Caller.IsProgram; }
};

class KernelCache {
public:
  KernelCache(ModuleLoader &Modules, DeviceMemory &Memory)
      : Modules(Modules), Memory(Memory) {}

  // Also returns whether the kernel is new. Unloads is the current result of
  // countUnloads. The result lives as long as the cache.
  std::pair<KernelInfo &, bool> findOrDescribe(void *Handle, uint64_t Unloads);
  // Fills in Stores, ParameterStores and RemainingChecks.
  void readChecks(KernelInfo &Info);
  void readTypes(KernelInfo &Info);

private:
  void readStores(KernelInfo &Info);

  ModuleLoader &Modules;
  DeviceMemory &Memory;
  std::deque<KernelInfo> Kernels;
  struct Latest {
    KernelInfo *Info = nullptr;
    // The count of unloads at which the handle was last known to be this
    // kernel's.
    uint64_t Unloads = 0;
  };
  std::unordered_map<void *, Latest> ByHandle;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_KERNELCACHE_H
