// The host's copy of a device's sorted table of region spans.
//
// An insertion into a dense array would move half of it. This is a packed
// memory array: spare slots are spread through it, so that a change rewrites
// O(log^2 n) slots on average. A spare slot repeats the span after it, and the
// device's binary search needs to know nothing of them.

#ifndef CUDASAN_HOST_POOLS_SPANTABLE_H
#define CUDASAN_HOST_POOLS_SPANTABLE_H

#include "runtime/abi/Regions.h"
#include "runtime/host/support/RangeSet.h"

#include <utility>
#include <vector>

namespace cudasan {

class SpanTable {
public:
  using Spans = std::vector<abi::RegionSpan>;

  // New is sorted and not empty. It replaces the spans that start from its
  // first to its last, inclusive.
  void replace(const Spans &New);

  const Spans &slots() const { return Slots; }
  // The indices of the slots that have been written since the last call.
  RangeSet takeChanges() { return std::exchange(Changes, {}); }

private:
  void appendSpans(Spans &To, size_t First, size_t Last) const;
  bool canHold(size_t Count, size_t WindowSize) const;
  void spread(const Spans &Kept, size_t First, size_t Last);

  Spans Slots;
  RangeSet Changes;
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_SPANTABLE_H
