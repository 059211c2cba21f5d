// NVTX's permission sets, and each thread's binding. It is not thread-safe.
//
// A kernel's permissions for an address come from the first set that lists a
// region there: the launching thread's bound set, the device's, the process's.
// Failing that, they come from the first set with a rule for the peer that owns
// the memory.

#ifndef CUDASAN_HOST_POOLS_PERMISSIONS_H
#define CUDASAN_HOST_POOLS_PERMISSIONS_H

#include "runtime/host/pools/PoolRegion.h"

namespace cudasan {

struct PermissionSet {
  // The permissions that a region which this set does not list cannot inherit
  // from the other sets.
  uint32_t Excluded = 0;
  std::map<uint64_t, uint32_t> BySerial = {};
  std::map<int, uint32_t> ByPeer = {};
};

// Handles are numbers, not pointers, so that using a destroyed handle does no
// harm.
class Permissions {
public:
  static constexpr uint64_t ProcessWide = 0;
  static constexpr int AllPeers = -1;
  static uint64_t deviceWide(int Ordinal) { return uint32_t(Ordinal) + 1ULL; }

  uint64_t create(uint32_t Excluded);
  // This also unbinds the set, in every thread.
  void destroy(uint64_t Handle);
  void reset(uint64_t Handle);
  // An empty Allowed removes the rule.
  void assign(uint64_t Handle, uint64_t Serial,
              std::optional<uint32_t> Allowed);
  void assignPeer(uint64_t Handle, int Peer, std::optional<uint32_t> Allowed);
  // Drops the rules for a region that has gone.
  void forget(uint64_t Serial);

  // Binds the set to the calling thread. The binding is a snapshot of the set,
  // and of the sets that it inherits from. A handle that create did not give
  // only unbinds.
  void bind(uint64_t Handle, uint32_t AlsoExcluded);
  // Each binding has its own number. Zero if this thread has none.
  uint64_t binding() const;

  bool hasPeerRules() const { return HasPeerRules; }
  // The permissions that the calling thread's launches lack at an address.
  // Around has the regions that hold the address, innermost first.
  uint32_t forbidden(int DeviceOrdinal,
                     const std::vector<const PoolRegion *> &Around) const;

private:
  static constexpr uint64_t FirstCreated = uint64_t(1) << 33;

  PermissionSet *find(uint64_t Handle);

  // The process-wide set and the device-wide sets.
  std::map<uint64_t, PermissionSet> Inherited;
  std::map<uint64_t, PermissionSet> Created;
  uint64_t NextHandle = FirstCreated;
  uint64_t LastBinding = 0;
  bool HasPeerRules = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_PERMISSIONS_H
