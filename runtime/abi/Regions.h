// The regions into which a program's own pools divide its allocations.
//
// Regions are finer than the shadow's granules. So a divided allocation's entry
// only sends look-ups to the slow path, which searches a tree of spans.
//
// A pool may reuse a region while kernels that have it are still queued. So
// each launch has a view: the tree as it was at the launch call. Views share
// their nodes, and never change. A task enters the view in the launch's stream,
// just before the kernel, and another leaves it afterwards. A kernel cannot
// tell its own view from those of other streams, so it takes all that any of
// them allows.

#ifndef CUDASAN_ABI_REGIONS_H
#define CUDASAN_ABI_REGIONS_H

#include "runtime/abi/Shadow.h"

namespace cudasan::abi {

// As in NVTX.
enum Permission : uint32_t {
  MayRead = 1,
  MayWrite = 2,
  MayUseAtomics = 4,
  MayDoAnything = 7,
};

// In RegionSpan::Forbidden, it forbids nothing. Like any bit there, it keeps a
// look-up from giving bounds, so that each access is checked by its address.
constexpr uint32_t SpanIsGuarded = 8;
// Also in RegionSpan::Forbidden: the view leaves these addresses to the others.
constexpr uint32_t SpanAbstains = 16;

// It lasts until the next one starts.
struct RegionSpan {
  int64_t From;
  uint64_t Forbidden;
  // Empty outside pools, where the allocation's own bounds apply.
  ShadowEntry Entry;
};

// Of a binary search tree, ordered by RegionSpan::From.
struct RegionNode {
  RegionSpan Span;
  const RegionNode *Below;
  const RegionNode *Above;
};

// The views of the launches that are running. Only tasks write it.
struct RegionViews {
  static constexpr uint32_t Slots = 128;

  // The slots from here on have never been used.
  uint32_t UsedSlots;
  // The views that found no slot. While there are any, no region applies.
  uint32_t Overflow;
  // The address of a root, or 0.
  uint64_t Roots[Slots];
};

struct ViewTask {
  enum class Action : uint32_t { Enter, Leave };

  RegionViews *Views;
  uint64_t Root;
  Action What;
};

} // namespace cudasan::abi

#endif // CUDASAN_ABI_REGIONS_H
