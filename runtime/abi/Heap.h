// The shadow of the device heap. Kernels keep it up to date themselves.
//
// The heap's place is unknown, so addresses index a table modulo its size, and
// an entry counts only if its block's bounds agree. Blocks keep the address
// that malloc gave them, and gain a granule of redzone, so no two share a
// granule.

#ifndef CUDASAN_ABI_HEAP_H
#define CUDASAN_ABI_HEAP_H

#include "runtime/abi/Descriptors.h"
#include "runtime/abi/Shadow.h"

namespace cudasan::abi {

constexpr unsigned HeapGranuleShift = 6;
constexpr uint64_t HeapGranuleSize = uint64_t(1) << HeapGranuleShift;

// A block's first granule has all of it. The rest have only Bounds.Begin.
struct HeapEntry {
  ShadowEntry Bounds;
  const Location *Allocated;
  const Location *Freed;
};

// The host sets this before the first kernel that can allocate. After the
// entries come 8 bytes of marks for each (see runtime/abi/Contents.h).
struct HeapTable {
  HeapEntry *Entries;
  uint64_t QuarantineLimit;
  // Zero while there is no table.
  uint32_t EntryCount;

  static constexpr uint32_t indexOf(int64_t Address, uint32_t EntryCount) {
    return uint32_t(Address >> HeapGranuleShift) % EntryCount;
  }
};

// A ring of freed blocks.
struct HeapQuarantine {
  static constexpr uint32_t Slots = 4096;

  int32_t Pushed;
  int32_t Popped;
  long long Bytes;
  long long Blocks[Slots];
};

} // namespace cudasan::abi

#endif // CUDASAN_ABI_HEAP_H
