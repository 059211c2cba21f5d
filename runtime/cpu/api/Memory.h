// The memory that kernels can reach.
//
// All of it but registered memory comes from one reserved stretch of addresses,
// so it never shares a 2 MiB page with the host's, and a stale device pointer
// never passes for a host pointer.

#ifndef CUDASAN_CPU_API_MEMORY_H
#define CUDASAN_CPU_API_MEMORY_H

#include "runtime/cpu/api/Entry.h"
#include "runtime/cpu/api/FreeRanges.h"

#include <memory>

namespace cudasan::cpu::api {

struct Device;

constexpr uint64_t AllocationAlignment = 512;

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  Pinned,
  Registered,
  Pool,
  Graph,
  // By cuMemMap, at addresses that the program has reserved.
  Mapped,
  // The program cannot name these two in a call.
  Heap,
  Sanitizer
};

// What a pool, or a device's graphs, have handed out.
struct Usage {
  uint64_t Current = 0;
  uint64_t UsedHigh = 0;
  uint64_t ReservedHigh = 0;
  // The other devices that may access the memory.
  std::set<int> Guests;
};

// It keeps its addresses for as long as anything refers to it: the program,
// a free that a stream has yet to reach, or a graph.
struct Allocation : std::enable_shared_from_this<Allocation> {
  // Size is not zero. Only registered and mapped memory come with a Begin.
  Allocation(Device &Owner, MemoryKind Kind, uint64_t Size, uint64_t Begin = 0);
  Allocation(const Allocation &) = delete;
  ~Allocation();

  // In the order of the program's calls: makes the program an owner, and
  // charges for the memory.
  void claim();
  void disclaim();
  bool isClaimed() const { return Claim != nullptr; }

  bool isHostMemory() const {
    return Kind == MemoryKind::Pinned || Kind == MemoryKind::Registered;
  }
  bool isReachableFrom(const Device &D) const;
  void *pointer() const { return reinterpret_cast<void *>(Begin); }
  // Returns its pages to the system.
  void discardContents() const;

  Device &Owner;
  const MemoryKind Kind;
  const uint64_t Size;
  const uint64_t Begin;
  const uint64_t Serial = ++Count;
  unsigned Flags = 0;
  // In stream order.
  bool IsLive = true;
  std::shared_ptr<Usage> Account;
  // For a mapping: its physical memory, and what each device may do with it.
  std::shared_ptr<const Object> Backing;
  std::map<int, cudaMemAccessFlags> Access;

private:
  uint64_t charge() const;

  static inline uint64_t Count = 0;
  std::shared_ptr<Allocation> Claim;
};

// Returns a claimed allocation.
Allocation &allocate(Device &Owner, MemoryKind Kind, uint64_t Size);
Allocation *findAllocation(uint64_t Address);
// The claimed allocation that starts at Pointer.
Allocation &claimedAllocationAt(const void *Pointer);
bool overlapsAllocation(uint64_t Begin, uint64_t Size);
bool isReservedAddress(uint64_t Address);
// Whole pages that are inaccessible, and that no allocation will take.
uint64_t reservePages(uint64_t Size);
void unreservePages(uint64_t Begin, uint64_t Size);
// Whether adjacent mappings cover the range, and some device has that access to
// each.
bool isMappedWith(uint64_t Begin, uint64_t Size, cudaMemAccessFlags Needed);

// Waits for the work that may use the memory, and disclaims it.
void freeWhenIdle(Allocation &A);
// For a reset, which mappings and the memory of pools outlive.
void releaseAllocations(Device &Owner);

// What malloc in a kernel draws from.
class DeviceHeap {
public:
  DeviceHeap(Device &Owner, uint64_t Size);

  void *allocate(uint64_t Size);
  // Returns false if Pointer is not a live allocation.
  bool release(void *Pointer);
  bool holds(uint64_t Address) const;

private:
  FreeRanges Free;
  std::map<uint64_t, uint64_t> LiveSizes;
};

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_MEMORY_H
