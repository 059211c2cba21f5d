// The heaps of the program's own pools, and the regions in them. It makes no
// CUDA call and is not thread-safe. A pointer that it returns lasts until the
// next change, and no range that it is given may be empty.

#ifndef CUDASAN_HOST_POOLS_REGIONMAP_H
#define CUDASAN_HOST_POOLS_REGIONMAP_H

#include "runtime/abi/Regions.h"
#include "runtime/host/pools/RegionLayers.h"
#include "runtime/host/support/RangeSet.h"

#include <functional>
#include <utility>

namespace cudasan {

// The regions at one address, for a report.
struct SpanContents {
  std::optional<PoolRegion> Block;
  RegionLayers::Stack Layers;

  bool belongsToGraphs() const {
    return std::any_of(Layers.begin(), Layers.end(),
                       [](const auto &R) { return R->BelongsToGraphs; });
  }
};

struct DescribedSpan {
  abi::RegionSpan OnDevice;
  std::shared_ptr<const SpanContents> Contents;
};

class RegionMap {
public:
  // The device compares addresses as signed numbers.
  static constexpr uint64_t AddressLimit = INT64_MAX;

  // Gives R a serial if it has none, and returns that. A block replaces the
  // blocks that it overlaps, and an allocation the allocations, with all that
  // is in them.
  uint64_t add(PoolRegion R);
  void remove(const PoolRegion &R);
  // Changes the block that starts at Begin, and returns it. Null if there is
  // none.
  PoolRegion *changeBlock(uint64_t Begin);
  // Replaces a region by a changed copy.
  void replace(const PoolRegion &Old, PoolRegion New);
  // Drops all that overlaps the range.
  void forget(uint64_t Begin, uint64_t End);
  // Guards the block or the allocation around Annotation.
  void guard(const PoolRegion &Annotation);

  // Returns the handle, which is the heap's address unless a live heap has
  // that handle already. A block that holds the heap becomes its container.
  uint64_t addHeap(PoolRegion Heap);
  // Drops the heap's annotations, and the sub-allocators inside it.
  void clearHeap(const PoolRegion &Heap);
  // Removes the heap along with its regions.
  void removeHeap(PoolRegion Heap);
  const PoolRegion *findHeap(uint64_t Handle) const;

  // The block that holds Address. A freed block stays until its place is taken.
  const PoolRegion *findBlock(uint64_t Address) const;
  // Like findBlock, but inside a heap it falls back on the nearest block.
  const PoolRegion *findNearestBlock(uint64_t Address) const;
  // The latest live region that starts there and takes permissions.
  const PoolRegion *findStartingAt(uint64_t Begin) const;
  const PoolRegion *findInnermost(uint64_t Address, RegionRole Role) const;
  // Whether only a new block could make Address usable.
  bool isUnallotted(uint64_t Address) const;
  std::vector<PoolRegion> liveBlocksIn(uint64_t Begin, uint64_t End) const;
  // Every region but the blocks.
  const RegionLayers &layers() const { return Layers; }

  // The addresses that have changed since the last call. touch adds to them.
  RangeSet takeChanges() { return std::exchange(Changes, {}); }
  void touch(uint64_t Begin, uint64_t End) { Changes.add(Begin, End); }

  // Returns the forbidden permissions, given the regions that hold an address,
  // innermost first.
  using Forbids =
      std::function<uint32_t(const std::vector<const PoolRegion *> &)>;
  abi::RegionSpan spanAt(uint64_t Address, const Forbids &Forbidden) const;
  // Part of a view. Its first span starts at Begin, and its last at End.
  std::vector<DescribedSpan> spans(uint64_t Begin, uint64_t End,
                                   const Forbids &Forbidden) const;

private:
  using BlockMap = std::map<uint64_t, PoolRegion>;

  BlockMap::const_iterator firstBlockEndingAfter(uint64_t Address) const;
  void eraseBlocks(uint64_t Begin, uint64_t End);
  const PoolRegion *findEnclosure(uint64_t Address) const;

  BlockMap Blocks;
  RegionLayers Layers;
  RangeSet Changes;
  uint64_t LastSerial = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_REGIONMAP_H
