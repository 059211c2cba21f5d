// What the hooks of allocations share with those of graphs.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H
#define CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H

#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

// Describes what the call Name has just allocated, and records its stack.
Allocation describeAllocation(void *Begin, uint64_t Size, uint64_t Footprint,
                              MemoryKind Kind, const char *Name);

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H
