// Every allocation that the runtime knows, live or in quarantine. It makes no
// CUDA call and is not thread-safe.

#ifndef CUDASAN_HOST_MEMORY_ALLOCATIONMAP_H
#define CUDASAN_HOST_MEMORY_ALLOCATIONMAP_H

#include "runtime/host/device/ShadowTable.h"
#include "runtime/host/memory/AllocationMarks.h"
#include "runtime/host/support/StackTrace.h"

#include <deque>
#include <map>

namespace cudasan {

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  // Stream-ordered memory, a graph's included.
  Pool,
  Pinned,
  Registered,
  // What one call to cuMemMap has mapped. It has no redzone.
  Mapped,
  // Device memory that was allocated unseen. It has no redzone.
  Foreign,
  // Another process's memory, opened through an IPC handle.
  Imported,
};

// Whether a free takes effect at the call or in a stream. The two kinds have
// separate quarantines, since only the first may wait for the device.
enum class FreeOrder : bool { Host, Stream };

// Whether one of the program's own pools hands out parts of an allocation. The
// runtime abandons a pool whose calls it cannot make sense of. See
// pools/UserPools.h.
enum class UserPoolState : uint8_t { None, Followed, Abandoned };

struct StreamOrderHistory;

struct CallRecord {
  // Null if the call has not happened.
  const char *Name = nullptr;
  StackTrace Where = nullptr;
};

struct AddressRange {
  uint64_t Begin = 0;
  uint64_t End = 0;
};

struct Allocation {
  uint64_t Begin = 0;
  uint64_t Size = 0;
  // The size with the redzone, if there is one.
  uint64_t Footprint = 0;
  MemoryKind Kind = MemoryKind::Device;
  // The ContextId::Serial of the context that owns the memory.
  uint64_t Owner = 0;
  CallRecord Allocated;
  CallRecord Freed;

  // See Backend::identify. Zero if unknown.
  uint64_t Identity = 0;
  // Set for stream-ordered memory. Only streams/StreamOrder.h looks inside.
  std::shared_ptr<StreamOrderHistory> History = nullptr;
  // Nonzero for a graph's memory: the number of the capture, or the graph's
  // address.
  uint64_t Graph = 0;
  // How many freed allocations at these addresses may still be in use. Until
  // that is zero, the shadow gives this one no bounds. See
  // StreamOrderedAllocator.h.
  unsigned PendingOverlaps = 0;
  FreeOrder Order = FreeOrder::Host;
  // The program has freed the memory, but earlier work may still use it.
  bool IsFreePending = false;
  // The program has freed the memory, and CUDA has it back.
  bool IsReleased = false;
  // Set while cuda-uninit tracks the memory.
  std::shared_ptr<AllocationMarks> Marks = nullptr;
  UserPoolState UserPool = UserPoolState::None;
  // The name that the program gave it through NVTX.
  std::string Name = {};
  // Allocations are numbered from 1, in the order in which they were made.
  uint64_t Number = 0;
  // For a mapping: the live mappings that touch it, taken as one, and the
  // addresses that were reserved with it.
  AddressRange Run = {}, Reservation = {};
  // The program chose the reservation's address, perhaps to extend another one.
  bool IsPlaced = false;
  // A store width that every mapping in the run is known to have.
  abi::StoreWidth RunStoreWidth = abi::StoreWidth::Byte;

  uint64_t end() const { return Begin + Size; }
  // What a pointer into it may reach.
  AddressRange bounds() const {
    return Run.End ? Run : AddressRange{Begin, end()};
  }
  // What a pool in it may grow to.
  AddressRange extent() const {
    return Reservation.End ? Reservation : AddressRange{Begin, end()};
  }
  bool isFreed() const { return Freed.Name != nullptr; }
  bool isQuarantined() const {
    return isFreed() && !IsFreePending && !IsReleased;
  }
  bool isReachedByHost() const {
    return Kind == MemoryKind::Pinned || Kind == MemoryKind::Managed ||
           Kind == MemoryKind::Registered;
  }
  // The kind that tells which call frees the memory. It is Device for
  // everything that cudaFree takes.
  MemoryKind freedAs() const;
  bool canLeak() const;
  // A reset neither frees stream-ordered memory nor ends a mapping.
  bool outlivesContext() const;
};

class AllocationMap {
public:
  // Removes any allocation that overlaps A, since code that we do not see must
  // have freed it.
  void add(const Allocation &A);

  // The allocation whose footprint holds Address.
  const Allocation *find(uint64_t Address) const;
  // The live allocation that starts just after Address, if Address is in no
  // object and is nearer to that one than to the object before.
  const Allocation *findJustAfter(uint64_t Address) const;
  // Like find, among the allocations most recently given back to CUDA.
  const Allocation *findReleased(uint64_t Address) const;

  // The allocations that start in the range.
  std::vector<Allocation> startingIn(AddressRange Range) const;

  // Ends a mapping. It stays known as freed until its addresses are reused.
  void unmap(uint64_t Begin, CallRecord Freed);
  // For a mapping, which cannot be poisoned until a device may write it.
  void giveMarks(uint64_t Begin, std::shared_ptr<AllocationMarks> Marks);

  // Puts an allocation in its owner's quarantine; false if it is not live.
  bool quarantine(uint64_t Begin, CallRecord Freed);
  // A stream-ordered free begins at the call, and finishes when the stream gets
  // there. beginFree returns what A has become. These three functions do
  // nothing to another allocation that has taken A's place.
  Allocation beginFree(Allocation A, CallRecord Freed, bool IsReleased);
  void finishFree(const Allocation &A);
  void settleOverlap(const Allocation &A);
  // Makes a graph's allocation live again.
  void revive(uint64_t Begin);

  // If Owner's quarantine is over Limit bytes, removes its oldest allocations,
  // and returns them for the caller to release.
  std::vector<Allocation> trimQuarantine(uint64_t Owner, uint64_t Limit,
                                         FreeOrder Order = FreeOrder::Host);

  // Forgets an allocation that CUDA has taken back. If Freed is set,
  // findReleased can still explain a later access.
  void remove(uint64_t Begin, CallRecord Freed = {});
  // Forgets the memory of a context that has ended. Allocations that outlive
  // the context stay, without their marks.
  void removeAllOf(uint64_t Owner);
  // Gives the allocations that outlived Owner to the device's next context.
  void transfer(uint64_t Owner, uint64_t NewOwner);

  // Applies to all allocations that start in the range.
  void setUserPoolState(AddressRange Range, UserPoolState State);
  void rename(uint64_t Begin, const std::string &Name);

  // Raises the store width of the allocation that holds Address, if that has
  // marks.
  void raiseStoreWidth(uint64_t Address, abi::StoreWidth G);
  void raiseStoreWidth(const Allocation &A, abi::StoreWidth G);
  // Ends the tracking of Owner's allocations, and returns their marks.
  std::vector<std::shared_ptr<AllocationMarks>> dropMarks(uint64_t Owner);

  // Roughly the device memory that emptying Owner's quarantines would free.
  uint64_t quarantinedDeviceBytes(uint64_t Owner) const;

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
  void joinMappings(uint64_t Address);
  void raiseOne(const Allocation &A, abi::StoreWidth G);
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
