// Every allocation that the runtime knows, live or in quarantine. It makes no
// CUDA call and is not thread-safe.

#ifndef CUDASAN_HOST_MEMORY_ALLOCATIONMAP_H
#define CUDASAN_HOST_MEMORY_ALLOCATIONMAP_H

#include "runtime/host/device/ShadowTable.h"
#include "runtime/host/support/StackTrace.h"
#include "runtime/host/uninit/MarkStore.h"

#include <deque>
#include <map>

namespace cudasan {

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  // A graph's too.
  Pool,
  Pinned,
  Registered,
  // Device memory that code we do not see allocated. It has no redzone.
  Foreign,
  // Another process's.
  Imported,
};

// Each has a quarantine, since only the host's frees may wait for the device.
enum class FreeOrder : bool { Host, Stream };

// By a pool of the program's own. See ProgramPools.h.
enum class Division : uint8_t { None, Followed, Abandoned };

struct PoolHistory;

struct CallRecord {
  // Null if the call has not happened.
  const char *Name = nullptr;
  StackTrace Where = nullptr;
};

struct Allocation {
  uint64_t Begin = 0;
  uint64_t Size = 0;
  // With the redzone, if it has one.
  uint64_t Footprint = 0;
  MemoryKind Kind = MemoryKind::Device;
  // The serial of the context that owns it.
  uint64_t Owner = 0;
  CallRecord Allocated;
  CallRecord Freed;

  // See Backend::identify. Zero if unknown.
  uint64_t Identity = 0;
  // Set for stream-ordered memory.
  std::shared_ptr<PoolHistory> History = nullptr;
  // If set, stands for the graph that allocates it.
  uint64_t Graph = 0;
  // While this is not zero, the shadow gives it no bounds. See Pools.h.
  unsigned Contests = 0;
  FreeOrder Order = FreeOrder::Host;
  // It is freed, but earlier work may still use it.
  bool IsFreePending = false;
  // It is freed, and CUDA has it back.
  bool IsReleased = false;
  // Set while cuda-uninit tracks it.
  std::shared_ptr<AllocationMarks> Marks = nullptr;
  Division Divided = Division::None;
  // From NVTX.
  std::string Name = {};

  uint64_t end() const { return Begin + Size; }
  bool isFreed() const { return Freed.Name != nullptr; }
  bool isQuarantined() const {
    return isFreed() && !IsFreePending && !IsReleased;
  }
  // Device stands for all that cudaFree takes.
  MemoryKind freedAs() const;
  bool canLeak() const;
  // A reset does not free the memory of pools.
  bool outlivesContext() const;
};

class AllocationMap {
public:
  // Whatever overlaps it must have been freed by code that we do not see.
  void add(const Allocation &A);

  // The allocation whose footprint holds Address.
  const Allocation *find(uint64_t Address) const;
  // The same among those most recently given back to CUDA.
  const Allocation *findReleased(uint64_t Address) const;

  // Puts an allocation in its owner's quarantine; false if it is not live.
  bool quarantine(uint64_t Begin, CallRecord Freed);
  // The two halves of a stream's free. The first returns what A has become.
  // These do nothing to an allocation that has taken A's place.
  Allocation beginFree(Allocation A, CallRecord Freed, bool IsReleased);
  void finishFree(const Allocation &A);
  void settleContest(const Allocation &A);
  // A graph's allocation is live again.
  void revive(uint64_t Begin);

  // If Owner's quarantine is over Limit bytes, removes its oldest allocations,
  // and returns them for the caller to release.
  std::vector<Allocation> trimQuarantine(uint64_t Owner, uint64_t Limit,
                                         FreeOrder Order = FreeOrder::Host);

  // For an allocation that CUDA has taken back. If Freed is set, a later access
  // to it can still be explained.
  void remove(uint64_t Begin, CallRecord Freed = {});
  // For a context that has ended. What outlives it stays, with no marks.
  void removeAllOf(uint64_t Owner);
  // Gives those survivors to the device's next context.
  void transfer(uint64_t Owner, uint64_t NewOwner);

  void setDivision(uint64_t Begin, Division Divided);
  void rename(uint64_t Begin, const std::string &Name);

  // For the allocation that holds Address, if it has marks.
  void raiseGrain(uint64_t Address, abi::Grain G);
  void raiseGrain(const Allocation &A, abi::Grain G);
  // Ends the tracking of Owner's allocations, and returns their marks.
  std::vector<std::shared_ptr<AllocationMarks>> dropMarks(uint64_t Owner);

  // The changes to the shadow since the last call, in order.
  std::vector<ShadowUpdate> takeUpdates();
  bool hasUpdates() const { return !Updates.empty() || !MarkUpdates.empty(); }
  std::vector<MarkUpdate> takeMarkUpdates();
  // The updates that fill an empty table.
  std::vector<ShadowUpdate> snapshot() const;

  const std::map<uint64_t, Allocation> &all() const { return ByBegin; }

private:
  using Iterator = std::map<uint64_t, Allocation>::const_iterator;
  struct Quarantine {
    std::deque<uint64_t> Begins;
    uint64_t Bytes = 0;
  };

  Allocation *findSame(const Allocation &A);
  void enterQuarantine(const Allocation &A);
  void publishMarks(const Allocation &A);
  void retireMarks(Allocation &A);
  void erase(Iterator Position);
  Iterator endOfRun(Iterator Position) const;
  ShadowUpdate updateFor(Iterator Position) const;
  ShadowUpdate updateForShared(uint64_t Granule) const;
  void publish(Iterator Position, std::vector<ShadowUpdate> &Into) const;
  void publishEdges(const Allocation &A, std::vector<ShadowUpdate> &Into) const;

  std::map<uint64_t, Allocation> ByBegin;
  std::map<std::pair<uint64_t, FreeOrder>, Quarantine> Quarantines;
  std::deque<Allocation> Released;
  std::vector<ShadowUpdate> Updates;
  std::vector<MarkUpdate> MarkUpdates;
};

// The bytes to ask CUDA for, so that Size bytes are followed by a redzone that
// ends on a granule. Empty if that overflows.
std::optional<uint64_t> footprintFor(uint64_t Size, uint64_t MinRedzone);

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_ALLOCATIONMAP_H
