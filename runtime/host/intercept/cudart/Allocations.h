// What the hooks of allocations share with those of graphs and of the driver
// API.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H
#define CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H

#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

// Describes what the call Name has just allocated, and records its stack.
Allocation describeAllocation(void *Begin, uint64_t Size, uint64_t Footprint,
                              MemoryKind Kind, const char *Name);
// Allocate(Rows) makes the call, which sets *P and *Pitch.
cudaError_t allocatePitch(const abi::CudaRuntime *Runtime, void **P,
                          const size_t *Pitch, size_t Width, size_t Height,
                          FunctionRef<cudaError_t(size_t)> Allocate);
// For a question to CUDA about Pointer. If the program has freed that memory,
// the result is an address that CUDA does not know.
const void *unlessQuarantined(const void *Pointer);

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_ALLOCATIONS_H
