// Takes the calls that allocate and free memory. Freed memory waits in a
// quarantine, so the program's own free is made late or not at all.

#ifndef CUDASAN_HOST_CORE_MEMORYTRACKER_H
#define CUDASAN_HOST_CORE_MEMORYTRACKER_H

#include "runtime/host/core/Synchronizer.h"

namespace cudasan {

class MemoryTracker {
public:
  MemoryTracker(Components &Parts, FaultHandler &Faults, Synchronizer &Sync)
      : Parts(Parts), Faults(Faults), Sync(Sync) {}

  // No quarantine, redzone, marks or stack may make an allocation fail that
  // would have succeeded. So this calls Allocate until it succeeds, giving up
  // one of those each time. Amount starts as Wanted plus the redzone, and ends
  // as what was taken. Both are in units of at least UnitSize bytes.
  cudaError_t allocateOrDrain(
      uint64_t &Amount, uint64_t Wanted, uint64_t UnitSize,
      FunctionRef<cudaError_t(size_t Amount, bool IsRetry)> Allocate);
  // Gives the quarantines back to CUDA. Returns false if they were empty.
  bool drainQuarantine();

  // What the current device would have free besides, had the program's frees
  // taken effect.
  uint64_t heldBackBytes();

  // Each records what CUDA has just allocated.
  void add(Allocation A);
  void addInStream(Allocation A, cudaStream_t Stream);
  void addInGraph(Allocation A, cudaGraph_t Graph);

  // Kind is what the call Name can free; see Allocation::freedAs. Real is
  // called only if the memory cannot be quarantined.
  cudaError_t deallocate(uint64_t Address, MemoryKind Kind, const char *Name,
                         RealCall Real);
  cudaError_t deallocateInStream(uint64_t Address, cudaStream_t Stream,
                                 const char *Name, RealCall Real);
  // A graph has been given a node that frees Address.
  void deallocateInGraph(uint64_t Address);

private:
  bool trimQuarantine(Device &Owner, uint64_t Limit);
  bool canFree(const std::optional<Allocation> &A, uint64_t Address,
               const CallRecord &Call);
  cudaError_t freeForReal(uint64_t Address, MemoryKind Kind,
                          const CallRecord &Call, RealCall Real);
  cudaError_t quarantineOrFree(uint64_t Address, MemoryKind Kind,
                               const CallRecord &Call, RealCall Real);

  Components &Parts;
  FaultHandler &Faults;
  Synchronizer &Sync;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_MEMORYTRACKER_H
