// Judges an allocation's bytes on the host, as a kernel would.

#ifndef CUDASAN_HOST_UNINIT_UNWRITTENBYTES_H
#define CUDASAN_HOST_UNINIT_UNWRITTENBYTES_H

#include "runtime/host/memory/AllocationRegistry.h"

#include <chrono>

namespace cudasan {

struct UnwrittenBytes {
  uint64_t Count = 0;
  // The address of the first unwritten byte, if there is one.
  uint64_t First = 0;
};

// A flag for each byte of the range, or none if it cannot be judged.
std::vector<bool> listUnwrittenBytes(Device &Owner, const Allocation &A,
                                     uint64_t Begin, uint64_t End);

// Counts the unwritten bytes in [Begin, End), which lies in A. Empty if A has
// no marks, the device cannot be read, or the deadline passes. It takes none of
// the runtime's locks.
std::optional<UnwrittenBytes>
findUnwrittenBytes(Device &Owner, const Allocation &A, uint64_t Begin,
                   uint64_t End,
                   std::chrono::steady_clock::time_point Deadline =
                       std::chrono::steady_clock::time_point::max());

// The unwritten bytes in the allocation that holds Address, for a report. Zero
// if they cannot be counted in a few seconds.
uint64_t countUnwrittenBytes(AllocationRegistry &Registry, uint64_t Address);

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_UNWRITTENBYTES_H
