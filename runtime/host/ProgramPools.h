// Follows the program's own pools, as NVTX or <cudasan/cudasan.h> tells of
// them. Any thread may call it.
//
// A pool may take a region back while kernels that use it are still queued. So
// changes reach a device at its next launch, after a wait for the earlier ones.

#ifndef CUDASAN_HOST_PROGRAMPOOLS_H
#define CUDASAN_HOST_PROGRAMPOOLS_H

#include "runtime/host/ForeignMemory.h"
#include "runtime/host/RegionMap.h"
#include "runtime/host/Reporter.h"
#include "runtime/host/Transfer.h"

#include <set>

namespace cudasan {

// Overrides regions' own permissions in one thread's launches.
struct PermissionSet {
  // Taken from the regions that it does not list.
  uint32_t Excluded = 0;
  std::map<uint64_t, uint32_t> BySerial = {};
};

class ProgramPools {
public:
  ProgramPools(Registry &Known, ForeignMemory &Foreign, Reporter &Reports)
      : Known(Known), Foreign(Foreign), Reports(Reports) {}

  // Returns a handle, or 0 if its memory has no known bounds.
  uint64_t addHeap(PoolHeap Heap);
  void removeHeap(uint64_t Handle);
  void resetHeap(uint64_t Handle, const char *Call);

  // With ImpliesHeap, the whole allocation around it is a heap.
  void allocate(Span Range, const std::string &Name, const char *Call,
                bool ImpliesHeap = false);
  // Its release is to change nothing.
  void ignore(uint64_t Begin);
  void resize(Span Range);
  void release(uint64_t Begin, const char *Call);

  // These two also take a whole allocation. A null Set is the process's own,
  // and no Permissions means the default.
  void rename(uint64_t Begin, const std::string &Name);
  void permit(PermissionSet *Set, uint64_t Begin,
              std::optional<uint32_t> Permissions);
  void resetPermissions(PermissionSet *Set);
  // Takes a copy for this thread. Null ends that.
  void bind(const PermissionSet *Set, uint32_t AlsoExcluded);

  // Brings the device up to date, first calling WaitUntilIdle if it must. Keep
  // the lock until the kernel has been launched.
  std::unique_lock<std::mutex>
  prepareLaunch(Device &D, const std::function<bool()> &WaitUntilIdle);
  bool isActive() const { return Version != 0; }
  // Of a launch that is being captured.
  void noteCaptured(const std::vector<uint64_t> &Pointers);

  // Puts the region in place of the allocation, as that device last knew it.
  void refine(const Device &D, const abi::FaultRecord &Record, Report &R);
  std::optional<Region> findRegion(uint64_t Address);
  // For a copy or a fill in A. Returns false if it must be skipped.
  bool checkRange(const Allocation &A, uint64_t Address, BadAccess Access,
                  const char *Call);

private:
  struct Published {
    uint64_t Version = 0;
    uint64_t Binding = 0;
    RegionMap Regions;
  };

  // The private functions need Mutex.
  std::optional<Allocation> divide(uint64_t Begin, uint64_t Size);
  void abandon(uint64_t Address, const char *Reason);
  void markFreed(PoolRegion &R, const CallRecord &Call);
  PoolRegion *findLive(uint64_t Begin);
  void forgetFreedAllocations();
  void warnOnce(const std::string &Message);

  Registry &Known;
  ForeignMemory &Foreign;
  Reporter &Reports;

  std::mutex LaunchMutex;
  // Never held across a wait for a kernel, whose report needs it.
  std::mutex Mutex;
  RegionMap Regions;
  // The ends of the divided allocations, by their starts.
  std::map<uint64_t, uint64_t> Divided;
  // These have no bytes, and may share an address with a real one.
  std::multiset<uint64_t> EmptyRegions;
  std::atomic<uint64_t> Version = 0;
  uint64_t LastBinding = 0;
  std::map<uint64_t, Published> ByDevice;
  std::set<std::string> Warnings;
};

} // namespace cudasan

#endif // CUDASAN_HOST_PROGRAMPOOLS_H
