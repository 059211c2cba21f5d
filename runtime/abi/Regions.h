// The regions into which a program's own pools divide its allocations.
//
// Regions are finer than the shadow's granules. So a divided allocation's entry
// only sends look-ups to the slow path, which searches a sorted table. The host
// writes that table while the device is idle.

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

// It lasts until the next one starts, which may be at the same address.
struct RegionSpan {
  int64_t From;
  uint64_t Forbidden;
  // Empty outside pools, where the allocation's own bounds apply.
  ShadowEntry Entry;
};

struct RegionTable {
  const RegionSpan *Spans;
  uint64_t Count;
};

} // namespace cudasan::abi

#endif // CUDASAN_ABI_REGIONS_H
