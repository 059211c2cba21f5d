// Keeps the registry true to what other code does behind the runtime's back:
// the driver API, prebuilt libraries, and objects linked without our flags.
// Any thread may call it.

#ifndef CUDASAN_HOST_MEMORY_FOREIGNMEMORY_H
#define CUDASAN_HOST_MEMORY_FOREIGNMEMORY_H

#include "runtime/host/memory/AllocationRegistry.h"

#include <atomic>
#include <deque>

namespace cudasan {

class ForeignMemory {
public:
  explicit ForeignMemory(Registry &Known) : Known(Known) {}

  // Forgets the allocation at Address if CUDA no longer has it, and says so.
  bool dropIfStale(uint64_t Address, CallRecord Freed = {});
  void dropAllStale();
  // Like Registry::find, but never stale.
  std::optional<Allocation> findCurrent(uint64_t Address);

  // The allocations that these words of a launch's arguments point into. One
  // that the runtime did not see being made gets its bounds from CUDA.
  std::vector<Allocation> resolve(const std::vector<uint64_t> &Words);

  // A thread that recovers does not wait for the host to find its bounds stale,
  // so from now on resolve() also looks over memory that it was not given.
  void allowRecovery() { Recovers = true; }

  // An IPC handle does not carry the size without the redzone, so the exporter
  // leaves it at the redzone's end.
  void exportToProcess(uint64_t Address);
  void importFromProcess(uint64_t Address, CallRecord Call);

private:
  bool isStale(const Allocation &A);
  std::optional<Allocation> adopt(uint64_t Address);
  void reviewAdopted();
  void reviewOwn();

  Registry &Known;
  std::mutex Mutex;
  // Oldest first.
  std::deque<uint64_t> Adopted;
  std::atomic<bool> HasAdopted = false;
  std::atomic<bool> Recovers = false;
  uint64_t ReviewedLoads = 0;
  bool HasUnseenUser = false;
  // Where reviewOwn() goes on.
  uint64_t NextToReview = 0;
};

// A loaded library that may order streams without the runtime seeing it.
std::optional<std::string> findUnseenCudaUser();
// A loaded library that is not known to leave device memory alone.
std::optional<std::string> findPossibleWriter();

// How often the process has loaded a library, and unloaded one.
struct LibraryCounts {
  uint64_t Loads, Unloads;
};
// It is cheap.
LibraryCounts countLibraries();

// The linker sends every object's calls to the runtime. That is known once the
// first has reached CUDA.
void noteWrapping();
bool seesAllObjects();

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_FOREIGNMEMORY_H
