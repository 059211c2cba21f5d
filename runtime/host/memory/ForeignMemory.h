// Keeps the registry true to what happens to memory behind the runtime's back:
// in other processes, in CUDA's own pools, and in calls that a late start has
// missed. Any thread may call it.

#ifndef CUDASAN_HOST_MEMORY_FOREIGNMEMORY_H
#define CUDASAN_HOST_MEMORY_FOREIGNMEMORY_H

#include "runtime/host/memory/AllocationRegistry.h"

#include <atomic>
#include <deque>

namespace cudasan {

class ForeignMemory {
public:
  explicit ForeignMemory(AllocationRegistry &Registry) : Registry(Registry) {}

  // Forgets the allocation at Address if it is stale, that is, if CUDA no
  // longer has it. Returns whether it was.
  bool dropIfStale(uint64_t Address);
  void dropAllStale();
  // Like AllocationRegistry::find, but never returns a stale allocation.
  std::optional<Allocation> findCurrent(uint64_t Address);

  // The allocations that these words of a launch's arguments point into. After
  // a late start, one that the runtime does not know is adopted, with bounds
  // from CUDA.
  std::vector<Allocation> resolve(const std::vector<uint64_t> &Words);

  // A thread that recovers does not wait for the host to find its bounds stale,
  // so from now on resolve also looks for stale allocations that the launch was
  // not given.
  void allowRecovery() { Recovers = true; }

  // An IPC handle does not carry the size without the redzone, so the exporter
  // writes that size at the redzone's end.
  void exportToProcess(uint64_t Address);
  void importFromProcess(uint64_t Address, CallRecord Call);
  void closeImport(uint64_t Address, CallRecord Call);

private:
  bool isStale(const Allocation &A);
  std::optional<Allocation> adopt(uint64_t Address);
  void reviewAdopted();
  void reviewOwn();

  AllocationRegistry &Registry;
  std::mutex Mutex;
  // The starts of the adopted allocations, oldest first.
  std::deque<uint64_t> Adopted;
  std::atomic<bool> HasAdopted = false;
  std::atomic<bool> Recovers = false;
  // The address at which the next reviewOwn starts.
  uint64_t NextToReview = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_FOREIGNMEMORY_H
