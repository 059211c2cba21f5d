// The heaps of the program's own pools, and the regions that they have handed
// out. It makes no CUDA call and is not thread-safe.

#ifndef CUDASAN_HOST_REGIONMAP_H
#define CUDASAN_HOST_REGIONMAP_H

#include "runtime/abi/Regions.h"
#include "runtime/host/AllocationMap.h"

#include <functional>

namespace cudasan {

struct PoolRegion {
  uint64_t Begin = 0;
  uint64_t End = 0;
  // No other region has it.
  uint64_t Serial = 0;
  std::string Name = {};
  CallRecord Allocated = {};
  CallRecord Freed = {};
  uint32_t Permissions = abi::MayDoAnything;
  // A graph may use it at any time.
  bool IsCaptured = false;

  bool isFreed() const { return Freed.Name != nullptr; }
};

// Only its live regions may be used.
struct PoolHeap {
  uint64_t Begin;
  uint64_t End;
  std::string Name;
};

class RegionMap {
public:
  // Returns a handle, which is never zero. A heap may be a region of another,
  // and then takes its place.
  uint64_t addHeap(PoolHeap Heap);
  const PoolHeap *findHeap(uint64_t Handle) const;
  // With its regions.
  void removeHeap(uint64_t Handle);

  // It replaces any that it overlaps. Returns false if one of those was live.
  bool add(PoolRegion R);
  void remove(uint64_t Begin) { Regions.erase(Begin); }
  // A freed region stays until its place is taken.
  const PoolRegion *find(uint64_t Address) const;
  // For the region that starts there.
  PoolRegion *edit(uint64_t Begin);
  std::vector<uint64_t> liveIn(uint64_t Begin, uint64_t End) const;
  // Drops the heaps and regions that start in the range.
  void forget(uint64_t Begin, uint64_t End);

  // The region at Address, or in a heap the nearest one.
  const PoolRegion *findNearest(uint64_t Address) const;
  // The smallest one.
  const PoolHeap *heapAt(uint64_t Address) const;

  // The device's table, given what each live region forbids.
  std::vector<abi::RegionSpan>
  spans(const std::function<uint32_t(const PoolRegion &)> &Forbids) const;

private:
  std::map<uint64_t, PoolHeap> Heaps;
  std::map<uint64_t, PoolRegion> Regions;
  uint64_t LastSerial = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_REGIONMAP_H
