// Follows the program's own pools, as NVTX or <cudasan/cudasan.h> tells of
// them. Any thread may call it.
//
// A pool may take a region back while kernels that use it are still queued. So
// changes reach a device at its next launch, after a wait for the earlier ones.

#ifndef CUDASAN_HOST_POOLS_USERPOOLS_H
#define CUDASAN_HOST_POOLS_USERPOOLS_H

#include "runtime/host/events/Observer.h"
#include "runtime/host/memory/ForeignMemory.h"
#include "runtime/host/pools/Permissions.h"
#include "runtime/host/pools/RegionMap.h"
#include "runtime/host/pools/SpanTable.h"

#include <set>

namespace cudasan {

class UserPools final : public Observer {
public:
  // NVTX's heap that is the whole address space.
  static constexpr uint64_t ProcessWideHeap = 0;

  UserPools(AllocationRegistry &Registry, ForeignMemory &Foreign,
            Reporter &Reports)
      : Registry(Registry), Foreign(Foreign), Reports(Reports) {}

  // Returns a handle. If the memory has no known bounds, later calls with the
  // handle do nothing.
  uint64_t addHeap(PoolRegion Heap);
  void removeHeap(uint64_t Handle);
  void resetHeap(uint64_t Handle, const char *Call);

  // Adds a block. With no Heap, the whole CUDA allocation around the block
  // counts as the pool's heap.
  void allocate(Span Range, std::optional<uint64_t> Heap,
                const std::string &Name, const char *Call);
  void resize(Span Range);
  void release(uint64_t Begin, const char *Call);

  // In rename and permit, Begin may also be the start of a whole CUDA
  // allocation. An empty Allowed restores the default.
  void rename(uint64_t Begin, const std::string &Name);
  void permit(uint64_t Set, uint64_t Begin, std::optional<uint32_t> Allowed);
  void permitPeer(uint64_t Set, int Peer, std::optional<uint32_t> Allowed);
  // The next four forward to Permissions.
  uint64_t createPermissions(uint32_t Excluded);
  void destroyPermissions(uint64_t Set);
  void resetPermissions(uint64_t Set);
  void bind(uint64_t Set, uint32_t AlsoExcluded);

  // Brings the device up to date, first calling WaitUntilIdle if it must. Keep
  // the lock until the kernel has been launched.
  std::unique_lock<std::mutex>
  prepareLaunch(Device &D, const std::vector<uint64_t> &Pointers,
                FunctionRef<bool()> WaitUntilIdle);
  bool isActive() const { return Version != 0; }
  // Pointers are the arguments of a launch that goes into a graph.
  void noteCaptured(const std::vector<uint64_t> &Pointers);

  // Makes the report name the pool's region, as the device last knew it, in
  // place of the whole allocation.
  void onFault(Device &D, const abi::FaultRecord &Record, Report &R) override;
  std::optional<Region> findRegion(uint64_t Address);
  // Checks a copy or a fill in A against the regions. Returns false if it must
  // be skipped.
  bool checkRange(const Allocation &A, uint64_t Address, BadAccess Access,
                  const char *Call);

private:
  // What one device has been told.
  struct Published {
    Published() { Stale.add(0, RegionMap::AddressLimit); }

    uint64_t Version = 0;
    uint64_t Binding = 0;
    RegionMap Regions;
    SpanTable Table;
    RangeSet Stale;
  };

  // The private functions need Mutex.
  bool isFollowed(uint64_t Address);
  std::optional<Allocation> followRange(uint64_t Begin, uint64_t Size);
  void startFollowing(const Allocation &A);
  void abandon(uint64_t Address, const char *Reason);
  void forgetFreedAllocations();
  void insert(PoolRegion R, const char *IfOverlapping);
  void markFreed(PoolRegion Block, const CallRecord &Call);
  void releaseContainer(PoolRegion Container, const CallRecord &Call);
  const PoolRegion *findLive(uint64_t Begin);
  const PoolRegion *findHeap(uint64_t Handle);
  void followPeerMemory(const Device &D, const std::vector<uint64_t> &Pointers);
  void publish(Published &To, int DeviceOrdinal);
  void warnOnce(const std::string &Message);

  AllocationRegistry &Registry;
  ForeignMemory &Foreign;
  Reporter &Reports;

  std::mutex LaunchMutex;
  // Never held across a wait for a kernel, whose report needs it.
  std::mutex Mutex;
  RegionMap Regions;
  Permissions Sets;
  // The starts of the allocations whose regions are followed. Some may have
  // been freed.
  std::set<uint64_t> Followed;
  size_t FollowedAtLastSweep = 0;
  // The starts of the regions of size zero, which may share an address with a
  // real region.
  std::multiset<uint64_t> EmptyRegions;
  std::atomic<uint64_t> Version = 0;
  std::map<uint64_t, Published> ByDevice;
  std::set<std::string> Warnings;
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_USERPOOLS_H
