// The tree of spans from which views are taken (see runtime/abi/Regions.h).
//
// It is a treap that copies a path in place of changing a node that the device
// has. So a change costs O(log n) new nodes, and earlier views stay as they
// were.

#ifndef CUDASAN_HOST_POOLS_SPANTREE_H
#define CUDASAN_HOST_POOLS_SPANTREE_H

#include "runtime/host/pools/NodeStore.h"
#include "runtime/host/pools/RegionMap.h"
#include "runtime/host/support/FunctionRef.h"

namespace cudasan {

struct SpanNode {
  DescribedSpan Span;
  std::shared_ptr<SpanNode> Below, Above;
  NodeStore::Slot OnDevice;

  // Null if all spans start after Address.
  const DescribedSpan *find(int64_t Address) const;
  void forEach(FunctionRef<void(const DescribedSpan &)> Visit) const;
};

// Any thread may read a view. Its nodes stay on the device for as long as it
// lives.
using View = std::shared_ptr<const SpanNode>;

// It is not thread-safe.
class SpanTree {
public:
  // Replaces the spans that start from Begin to End, inclusive. New is sorted.
  void replace(uint64_t Begin, uint64_t End, std::vector<DescribedSpan> New);
  // Sends the device the nodes that it lacks. Null if the tree is empty.
  View publish(NodeStore &Store);

private:
  std::shared_ptr<SpanNode> Root;
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_SPANTREE_H
