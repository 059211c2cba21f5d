// A range of memory that one of the program's own pools has told of.

#ifndef CUDASAN_HOST_POOLS_POOLREGION_H
#define CUDASAN_HOST_POOLS_POOLREGION_H

#include "runtime/host/memory/AllocationMap.h"

namespace cudasan {

enum class RegionRole : uint8_t {
  // Handed out by a sub-allocator, with its own bounds and lifetime.
  Block,
  // A live block that has a heap inside.
  Container,
  // It has a name and permissions, but its memory is usable without it.
  Annotation,
  // A sub-allocator's heap. Only its live blocks may be used.
  Heap,
  // A heap that is usable throughout, and has annotations in place of blocks.
  Layout,
  // Each access here is checked for permission, since a pointer that is looked
  // up outside an annotation can reach into it.
  Guard,
  // The CUDA allocation around all of the above.
  Allocation,
};

struct PoolRegion {
  uint64_t Begin = 0;
  uint64_t End = 0;
  RegionRole Role = RegionRole::Block;
  std::string Name = {};
  CallRecord Allocated = {};
  CallRecord Freed = {};
  // Unique to the region. A later region has a greater serial.
  uint64_t Serial = 0;
  // A heap's handle, or that of an annotation's heap.
  uint64_t Handle = 0;
  // Set for an allocation in a device's memory.
  std::optional<int> DeviceOrdinal = std::nullopt;
  // A block that a framework's allocator has handed out, and the bytes at its
  // end that only round up its size.
  bool IsTensor = false;
  uint64_t Slack = 0;
  // Nonzero if the block was handed out, or given to a launch, during that
  // period of capturing.
  uint64_t Capture = 0;
  // The block was given to a node that was added or changed by hand, which has
  // no view of its own.
  bool IsInNode = false;
  // Set for an allocation that holds a graph's tensors. A replay uses them with
  // no word to the allocator, so only the graph's own views know them.
  bool BelongsToGraphs = false;

  uint64_t usableEnd() const { return End - Slack; }
  bool isFreed() const { return Freed.Name != nullptr; }
  bool isHeap() const {
    return Role == RegionRole::Heap || Role == RegionRole::Layout;
  }
  // True for the roles that NVTX calls regions.
  bool takesPermissions() const { return Role <= RegionRole::Annotation; }
  bool contains(const PoolRegion &Other) const {
    return Begin <= Other.Begin && Other.End <= End;
  }
  bool isInnerTo(const PoolRegion &Other) const {
    const uint64_t Size = End - Begin, OtherSize = Other.End - Other.Begin;
    return Size != OtherSize ? Size < OtherSize : Serial > Other.Serial;
  }
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_POOLREGION_H
