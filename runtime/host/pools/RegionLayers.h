// Regions that may overlap each other, indexed by the addresses that they
// cover. An operation takes time for the edges in its range, not for all.
// No range may be empty.

#ifndef CUDASAN_HOST_POOLS_REGIONLAYERS_H
#define CUDASAN_HOST_POOLS_REGIONLAYERS_H

#include "runtime/host/pools/PoolRegion.h"

namespace cudasan {

class RegionLayers {
public:
  using Stack = std::vector<std::shared_ptr<const PoolRegion>>;

  void add(const PoolRegion &R);
  void remove(const PoolRegion &R);

  // The regions that hold Address, innermost first.
  const Stack &at(uint64_t Address) const;
  Stack overlapping(uint64_t Begin, uint64_t End) const;
  // The first address after Address that may have another stack.
  uint64_t nextEdge(uint64_t Address) const;

private:
  using Position = std::map<uint64_t, Stack>::iterator;

  Position split(uint64_t Address);
  void mergeWithPrevious(Position Edge);

  // Each stack lasts until the next one starts.
  std::map<uint64_t, Stack> Stacks = {{0, {}}};
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_REGIONLAYERS_H
