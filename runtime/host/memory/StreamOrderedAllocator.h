// The lifetimes of stream-ordered memory. Any thread may call it.
//
// cudaFreeAsync takes effect when its stream gets there, so the stream itself
// marks the shadow, and the memory joins the quarantine once the host sees that
// it has. Memory that does not fit in the quarantine, and a graph's memory,
// goes back to CUDA at once. CUDA may then hand its addresses out again while
// earlier kernels have yet to run, and one table cannot serve both: the new
// allocation goes without bounds until those kernels are done.

#ifndef CUDASAN_HOST_MEMORY_STREAMORDEREDALLOCATOR_H
#define CUDASAN_HOST_MEMORY_STREAMORDEREDALLOCATOR_H

#include "runtime/host/memory/AllocationRegistry.h"
#include "runtime/host/memory/RealCall.h"

#include <functional>

namespace cudasan {

class StreamOrderedAllocator {
public:
  explicit StreamOrderedAllocator(AllocationRegistry &Registry)
      : Registry(Registry) {}

  // Records A. Track may first give A marks. Its second argument is the
  // allocation that had the same addresses and may still be in use, if any.
  void
  add(Allocation A,
      const std::function<void(Allocation &, const Allocation *)> &Track = {});
  // Frees the live allocation A in the stream S. Real is called unless the
  // memory is quarantined.
  cudaError_t release(const Allocation &A, CallRecord Call, const StreamInfo &S,
                      RealCall Real);
  // Like release, for a free that takes effect at the call, as cudaFree's does.
  cudaError_t releaseAtOnce(const Allocation &A, CallRecord Call,
                            RealCall Real);
  // The graph that allocates A also frees it. Call has no name if the free's
  // place in the graph's order is unknown.
  void releaseInGraph(const Allocation &A, CallRecord Call);
  // The size, without the redzone, of a graph's allocation.
  std::optional<uint64_t> sizeInGraph(uint64_t Begin, uint64_t Footprint);
  // Call it before a graph's launch, which may allocate again the graph memory
  // that the program has freed.
  void reviveGraphMemory();

  // Takes note of the frees that their streams have reached.
  void catchUp();
  // Gives CUDA the quarantined memory, after waiting for the pending frees if
  // Waits is set. Returns false if there was none.
  bool drain(bool Waits);

private:
  struct PendingFree {
    Allocation Freed;
    std::shared_ptr<Device> On;
    std::unique_ptr<StreamEvent> Done;
    // If CUDA has the memory back, the allocations that have been made over it.
    std::vector<Allocation> Successors;
  };

  unsigned countPendingOverlaps(const Allocation &A);
  const Allocation *findEarlier(const Allocation &A) const;
  void finish(PendingFree &F);
  bool trim(Device &Owner, uint64_t Limit);
  void collect(bool Waits);

  AllocationRegistry &Registry;
  std::atomic<bool> HasPending = false;

  // Held across calls to CUDA, so reporting must never need it.
  std::mutex Mutex;
  // The frees that their streams have yet to reach: by stream, oldest first.
  std::map<uint64_t, std::deque<PendingFree>> Pending;
  uint64_t HeldBytes = 0;
  size_t ReleasedCount = 0;
  // By start and size, the allocations that their own graph frees, and whose
  // addresses that graph may reuse.
  std::map<std::pair<uint64_t, uint64_t>, Allocation> FreedInGraphs;
  std::vector<uint64_t> FreedOutsideGraphs;
};

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_STREAMORDEREDALLOCATOR_H
