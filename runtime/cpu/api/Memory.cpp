#include "runtime/cpu/api/Memory.h"

#include "runtime/abi/Shadow.h"
#include "runtime/cpu/api/Device.h"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;
using cudasan::abi::PageSize;

namespace {
// As on a GPU, a large allocation has whole pages, and small ones of one kind
// share pages. Only pages that are in use are accessible.
class AddressSpace {
public:
  AddressSpace() {
    // Settle for less where the process's address space is limited.
    for (Size = uint64_t(1) << 40; Size > PageSize; Size /= 2) {
      void *Mapping = mmap(nullptr, Size + PageSize, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (Mapping == MAP_FAILED)
        continue;
      Begin = roundUp(addressOf(Mapping), PageSize);
      // Addresses just below the first allocation should fault too.
      Pages.give(Begin + PageSize, Size - PageSize);
      return;
    }
    fatal("the CPU device cannot reserve addresses for its memory");
  }

  bool holds(uint64_t Address) const { return Address - Begin < Size; }

  uint64_t take(MemoryKind Kind, uint64_t Bytes) {
    require(Bytes < Size, cudaErrorMemoryAllocation);
    if (isLarge(Bytes))
      return takePages(footprint(Bytes));
    FreeRanges &Small = SharedPages[Kind];
    if (const uint64_t Address = Small.take(footprint(Bytes)))
      return Address;
    Small.give(takePages(PageSize), PageSize);
    return Small.take(footprint(Bytes));
  }

  void give(MemoryKind Kind, uint64_t Address, uint64_t Bytes) {
    if (!isLarge(Bytes))
      return SharedPages[Kind].give(Address, footprint(Bytes));
    mprotect(reinterpret_cast<void *>(Address), footprint(Bytes), PROT_NONE);
    Pages.give(Address, footprint(Bytes));
  }

  uint64_t reserve(uint64_t Bytes) {
    const uint64_t Address = Pages.take(Bytes);
    require(Address, cudaErrorMemoryAllocation);
    return Address;
  }

  void unreserve(uint64_t Address, uint64_t Bytes) {
    Pages.give(Address, Bytes);
  }

  static uint64_t footprint(uint64_t Bytes) {
    return roundUp(Bytes, isLarge(Bytes) ? PageSize : AllocationAlignment);
  }

private:
  static bool isLarge(uint64_t Bytes) { return Bytes > PageSize / 2; }

  uint64_t takePages(uint64_t Bytes) {
    const uint64_t Address = reserve(Bytes);
    if (mprotect(reinterpret_cast<void *>(Address), Bytes,
                 PROT_READ | PROT_WRITE) != 0) {
      Pages.give(Address, Bytes);
      fail(cudaErrorMemoryAllocation);
    }
    return Address;
  }

  uint64_t Begin = 0;
  uint64_t Size = 0;
  FreeRanges Pages;
  std::map<MemoryKind, FreeRanges> SharedPages;
};
} // namespace

static AddressSpace &addressSpace() { return immortal<AddressSpace>(); }

static std::map<uint64_t, Allocation *> &allocations() {
  return immortal<std::map<uint64_t, Allocation *>>();
}

Allocation::Allocation(Device &Owner, MemoryKind Kind, uint64_t Size,
                       uint64_t Begin)
    : Owner(Owner), Kind(Kind), Size(Size),
      Begin(Begin ? Begin : addressSpace().take(Kind, Size)) {
  allocations()[this->Begin] = this;
}

Allocation::~Allocation() {
  allocations().erase(Begin);
  if (Kind == MemoryKind::Registered)
    return;
  if (Kind == MemoryKind::Mapped) {
    if (mmap(pointer(), Size, PROT_NONE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
             0) == MAP_FAILED)
      fatal("the CPU device cannot unmap memory");
    return;
  }
  discardContents();
  addressSpace().give(Kind, Begin, Size);
}

void Allocation::discardContents() const {
  const uint64_t HostPage = getpagesize();
  const uint64_t First = roundUp(Begin, HostPage);
  const uint64_t Last =
      (Begin + AddressSpace::footprint(Size)) / HostPage * HostPage;
  if (First < Last)
    madvise(reinterpret_cast<void *>(First), Last - First, MADV_DONTNEED);
}

// The sanitizer's tables are free, so that a program that fits still fits. A
// mapping's physical memory is charged when it is created.
uint64_t Allocation::charge() const {
  return isHostMemory() || Kind == MemoryKind::Managed ||
                 Kind == MemoryKind::Mapped || Kind == MemoryKind::Sanitizer
             ? 0
             : AddressSpace::footprint(Size);
}

void Allocation::claim() {
  if (Claim)
    return;
  const Configuration &C = configuration();
  require(charge() <= C.DeviceMemorySize - Owner.UsedMemory &&
              Size <= C.DeviceMemorySize + C.HostMemorySize,
          cudaErrorMemoryAllocation);
  Claim = shared_from_this();
  Owner.UsedMemory += charge();
  if (!Account)
    return;
  Account->Current += Size;
  Account->UsedHigh = std::max(Account->UsedHigh, Account->Current);
  Account->ReservedHigh = std::max(Account->ReservedHigh, Account->Current);
}

void Allocation::disclaim() {
  const std::shared_ptr<Allocation> Last = std::move(Claim);
  if (!Last)
    return;
  Owner.UsedMemory -= charge();
  if (Account)
    Account->Current -= Size;
}

bool Allocation::isReachableFrom(const Device &D) const {
  if (!IsLive || Kind == MemoryKind::Heap)
    return false;
  if (Kind == MemoryKind::Mapped)
    return Access.count(D.Ordinal);
  if (&D == &Owner || isHostMemory() || Kind == MemoryKind::Managed)
    return true;
  return Account ? Account->Guests.count(D.Ordinal)
                 : D.Peers.count(Owner.Ordinal);
}

Allocation &api::allocate(Device &Owner, MemoryKind Kind, uint64_t Size) {
  const auto A = std::make_shared<Allocation>(Owner, Kind, Size);
  A->claim();
  return *A;
}

Allocation *api::findAllocation(uint64_t Address) {
  const auto Next = allocations().upper_bound(Address);
  if (Next == allocations().begin())
    return nullptr;
  Allocation *A = std::prev(Next)->second;
  return Address - A->Begin < A->Size ? A : nullptr;
}

Allocation &api::claimedAllocationAt(const void *Pointer) {
  Allocation *A = findAllocation(addressOf(Pointer));
  require(A && A->pointer() == Pointer && A->isClaimed());
  return *A;
}

bool api::overlapsAllocation(uint64_t Begin, uint64_t Size) {
  const auto Next = allocations().upper_bound(Begin);
  return findAllocation(Begin) ||
         (Next != allocations().end() && Next->first - Begin < Size);
}

bool api::isReservedAddress(uint64_t Address) {
  return addressSpace().holds(Address);
}

uint64_t api::reservePages(uint64_t Size) {
  return addressSpace().reserve(Size);
}

void api::unreservePages(uint64_t Begin, uint64_t Size) {
  addressSpace().unreserve(Begin, Size);
}

bool api::isMappedWith(uint64_t Begin, uint64_t Size,
                       cudaMemAccessFlags Needed) {
  const auto Suffices = [Needed](const auto &Rule) {
    return Rule.second >= Needed;
  };
  for (uint64_t Next = Begin; Next - Begin < Size;) {
    const Allocation *A = findAllocation(Next);
    if (!A || std::none_of(A->Access.begin(), A->Access.end(), Suffices))
      return false;
    Next = A->Begin + A->Size;
  }
  return true;
}

void api::freeWhenIdle(Allocation &A) {
  const std::shared_ptr<Allocation> Kept = A.shared_from_this();
  for (const auto &D : allDevices())
    if (D.get() == &A.Owner || A.isReachableFrom(*D))
      waitForDevice(*D);
  A.disclaim();
  // Its graph keeps the addresses for the next launch.
  if (A.Kind == MemoryKind::Graph) {
    A.IsLive = false;
    A.discardContents();
  }
}

void api::releaseAllocations(Device &Owner) {
  std::vector<std::shared_ptr<Allocation>> Owned;
  for (const auto &[Begin, A] : allocations())
    if (&A->Owner == &Owner && A->Kind != MemoryKind::Pool &&
        A->Kind != MemoryKind::Mapped)
      Owned.push_back(A->shared_from_this());
  for (const auto &A : Owned) {
    A->IsLive = false;
    A->disclaim();
  }
}

static constexpr uint64_t HeapAlignment = 16;

DeviceHeap::DeviceHeap(Device &Owner, uint64_t Size) {
  // A GPU rounds the limit up too.
  Size = roundUp(std::max<uint64_t>(Size, 1), PageSize);
  Free.give(api::allocate(Owner, MemoryKind::Heap, Size).Begin, Size);
}

void *DeviceHeap::allocate(uint64_t Size) {
  Size = roundUp(std::max<uint64_t>(Size, 1), HeapAlignment);
  const uint64_t Address = Size ? Free.take(Size) : 0;
  if (Address)
    LiveSizes[Address] = Size;
  return reinterpret_cast<void *>(Address);
}

bool DeviceHeap::release(void *Pointer) {
  const auto Live = LiveSizes.extract(addressOf(Pointer));
  if (Live)
    Free.give(Live.key(), Live.mapped());
  return bool(Live);
}

bool DeviceHeap::holds(uint64_t Address) const {
  auto Live = LiveSizes.upper_bound(Address);
  if (Live == LiveSizes.begin())
    return false;
  --Live;
  return Address - Live->first < Live->second;
}
