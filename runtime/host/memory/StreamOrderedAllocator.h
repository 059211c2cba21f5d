// The lifetimes of stream-ordered memory. Any thread may call it.
//
// cudaFreeAsync takes effect when its stream gets there, so the stream itself
// marks the shadow, and the memory joins the quarantine once the host sees that
// it has. Memory that does not fit, and a graph's, goes back to CUDA at once.
// CUDA may then hand its addresses out again while earlier kernels have yet to
// run, and one table cannot serve both: the new allocation goes without bounds
// until those kernels are done.

#ifndef CUDASAN_HOST_MEMORY_STREAMORDEREDALLOCATOR_H
#define CUDASAN_HOST_MEMORY_STREAMORDEREDALLOCATOR_H

#include "runtime/host/memory/AllocationRegistry.h"

#include <functional>

namespace cudasan {

// The program's own call, to be made at the right moment.
using RealCall = std::function<cudaError_t()>;

class Pools {
public:
  explicit Pools(Registry &Known) : Known(Known) {}

  // Track may give A marks. It is also passed the allocation that had the same
  // addresses and may still be in use, if any.
  void
  add(Allocation A,
      const std::function<void(Allocation &, const Allocation *)> &Track = {});
  // A is live. Real is called unless the memory is quarantined.
  cudaError_t release(const Allocation &A, CallRecord Call, const StreamInfo &S,
                      const RealCall &Real);
  // The same for cudaFree.
  cudaError_t releaseAtOnce(const Allocation &A, CallRecord Call,
                            const RealCall &Real);
  // A's own graph frees it. Call has no name if the place in the graph's order
  // is unknown.
  void releaseInGraph(const Allocation &A, CallRecord Call);
  // The size, without the redzone, of a graph's allocation.
  std::optional<uint64_t> sizeInGraph(uint64_t Begin, uint64_t Footprint);
  // A launch may allocate again what was freed outside its graph.
  void reviveGraphMemory();

  // Takes note of the frees that their streams have reached.
  void catchUp();
  // Gives back what it can; false if that was nothing.
  bool drain(bool Waits);

private:
  struct PendingFree {
    Allocation Freed;
    std::shared_ptr<Device> On;
    std::unique_ptr<Milestone> Done;
    // The allocations that were made over it, if CUDA has it back.
    std::vector<Allocation> Successors;
  };

  unsigned contest(const Allocation &A);
  const Allocation *findEarlier(const Allocation &A) const;
  void finish(PendingFree &F);
  bool trim(Device &Owner, uint64_t Limit);
  void collect(bool Waits);

  Registry &Known;
  std::atomic<bool> HasPending = false;

  // Held across calls to CUDA, so reporting must never need it.
  std::mutex Mutex;
  // By stream, oldest first.
  std::map<uint64_t, std::deque<PendingFree>> Pending;
  uint64_t HeldBytes = 0;
  size_t ReleasedCount = 0;
  // By start and size, the graph that frees the range and may reuse it.
  std::map<std::pair<uint64_t, uint64_t>, Allocation> FreedInGraphs;
  std::vector<uint64_t> FreedOutsideGraphs;
};

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_STREAMORDEREDALLOCATOR_H
