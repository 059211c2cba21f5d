// The driver's calls that reserve addresses and map physical memory to them.
//
// Physical memory is a stretch of one sparse file, so two mappings of it alias.

#include "runtime/abi/Shadow.h"
#include "runtime/cpu/api/Device.h"
#include "runtime/cpu/api/driver/Export.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace cudasan::cpu::api;

static constexpr uint64_t MappingGranule = cudasan::abi::PageSize;

namespace {
// It lasts until its handle is released and its mappings are gone.
struct PhysicalMemory : Object {
  PhysicalMemory(Device &Owner, uint64_t Size);
  ~PhysicalMemory() override;

  Device &Owner;
  const uint64_t Size;
  uint64_t FileOffset = 0;
};

struct Reservation {
  uint64_t Size;
  // The pages that were taken, with the room to align.
  uint64_t PagesBegin, PagesSize;
};

struct VirtualMemory {
  const int File = memfd_create("cudasan-cpu-device", MFD_CLOEXEC);
  // Offsets are never reused.
  uint64_t FileSize = 0;
  std::map<uint64_t, std::shared_ptr<PhysicalMemory>> ByHandle;
  std::map<uint64_t, Reservation> Reservations;
};
} // namespace

static VirtualMemory &virtualMemory() { return immortal<VirtualMemory>(); }

PhysicalMemory::PhysicalMemory(Device &Owner, uint64_t Size)
    : Owner(Owner), Size(Size) {
  VirtualMemory &V = virtualMemory();
  require(Size <= configuration().DeviceMemorySize - Owner.UsedMemory &&
              ftruncate(V.File, V.FileSize + Size) == 0,
          cudaErrorMemoryAllocation);
  FileOffset = std::exchange(V.FileSize, V.FileSize + Size);
  Owner.UsedMemory += Size;
}

PhysicalMemory::~PhysicalMemory() {
  fallocate(virtualMemory().File, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            FileOffset, Size);
  Owner.UsedMemory -= Size;
}

static void requireGranules(uint64_t Begin, uint64_t Size) {
  require(Begin % MappingGranule == 0 && Size % MappingGranule == 0 &&
          Begin + Size > Begin);
}

static Device &deviceAtLocation(const CUmemLocation &Location) {
  require(Location.type != CU_MEM_LOCATION_TYPE_INVALID);
  if (Location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    unsupported("virtual memory on the host");
  return deviceAt(Location.id);
}

static Device &deviceToHold(const CUmemAllocationProp *Kind) {
  require(deref(Kind).type == CU_MEM_ALLOCATION_TYPE_PINNED);
  return deviceAtLocation(Kind->location);
}

static cudaError_t getGranularity(size_t *Size, const CUmemAllocationProp *Kind,
                                  unsigned Which) {
  return call([&] {
    deviceToHold(Kind);
    require(Which <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    deref(Size) = MappingGranule;
  });
}
EXPORT(cuMemGetAllocationGranularity, getGranularity)

// The address that the program asks for is only a hint.
static cudaError_t reserveAddresses(uint64_t *Result, size_t Size,
                                    size_t Alignment, uint64_t Hint,
                                    uint64_t Flags) {
  return call([&] {
    requireGranules(Hint, Size);
    require(Result && Flags == 0 && !(Alignment & (Alignment - 1)));
    Alignment = std::max(Alignment, MappingGranule);
    const uint64_t Padded = Size + (Alignment - MappingGranule);
    require(Padded >= Size, cudaErrorMemoryAllocation);
    const uint64_t Pages = reservePages(Padded);
    *Result = roundUp(Pages, Alignment);
    virtualMemory().Reservations[*Result] = {Size, Pages, Padded};
  });
}
EXPORT(cuMemAddressReserve, reserveAddresses)

static cudaError_t freeAddresses(uint64_t Begin, size_t Size) {
  return call([&] {
    auto &All = virtualMemory().Reservations;
    const auto Found = All.find(Begin);
    require(Found != All.end() && Found->second.Size == Size &&
            !overlapsAllocation(Begin, Size));
    unreservePages(Found->second.PagesBegin, Found->second.PagesSize);
    All.erase(Found);
  });
}
EXPORT(cuMemAddressFree, freeAddresses)

static cudaError_t createPhysical(uint64_t *Handle, size_t Size,
                                  const CUmemAllocationProp *Kind,
                                  uint64_t Flags) {
  return call([&] {
    requireGranules(0, Size);
    require(Handle && Flags == 0);
    const auto P = std::make_shared<PhysicalMemory>(deviceToHold(Kind), Size);
    virtualMemory().ByHandle[ *Handle = P->serial()] = P;
  });
}
EXPORT(cuMemCreate, createPhysical)

static cudaError_t releasePhysical(uint64_t Handle) {
  return call([&] { require(virtualMemory().ByHandle.erase(Handle)); });
}
EXPORT(cuMemRelease, releasePhysical)

static bool isInReservation(uint64_t Begin, uint64_t Size) {
  const auto &All = virtualMemory().Reservations;
  auto Found = All.upper_bound(Begin);
  if (Found == All.begin())
    return false;
  --Found;
  return Begin + Size <= Found->first + Found->second.Size;
}

static cudaError_t mapPhysical(uint64_t Begin, size_t Size, size_t Offset,
                               uint64_t Handle, uint64_t Flags) {
  return call([&] {
    VirtualMemory &V = virtualMemory();
    requireGranules(Begin, Size);
    require(Flags == 0 && V.ByHandle.count(Handle) &&
            isInReservation(Begin, Size) && !overlapsAllocation(Begin, Size));
    const std::shared_ptr<PhysicalMemory> &P = V.ByHandle[Handle];
    require(Offset == 0 && Size == P->Size, cudaErrorNotSupported);
    const auto A =
        std::make_shared<Allocation>(P->Owner, MemoryKind::Mapped, Size, Begin);
    require(mmap(A->pointer(), Size, PROT_NONE, MAP_FIXED | MAP_SHARED, V.File,
                 P->FileOffset) != MAP_FAILED,
            cudaErrorMemoryAllocation);
    A->Backing = P;
    A->claim();
  });
}
EXPORT(cuMemMap, mapPhysical)

// The range must consist of whole mappings.
static std::vector<std::shared_ptr<Allocation>> mappingsIn(uint64_t Begin,
                                                           uint64_t Size) {
  requireGranules(Begin, Size);
  std::vector<std::shared_ptr<Allocation>> All;
  for (const uint64_t End = Begin + Size; Begin != End;) {
    Allocation &A = claimedAllocationAt(reinterpret_cast<void *>(Begin));
    require(A.Kind == MemoryKind::Mapped && A.Size <= End - Begin);
    All.push_back(A.shared_from_this());
    Begin += A.Size;
  }
  return All;
}

static cudaError_t unmapPhysical(uint64_t Begin, size_t Size) {
  return call([&] {
    for (const auto &A : mappingsIn(Begin, Size))
      freeWhenIdle(*A);
  });
}
EXPORT(cuMemUnmap, unmapPhysical)

// The devices share one address space, so the pages allow what any of them may
// do.
static void protectMapping(const Allocation &A) {
  int Protection = PROT_NONE;
  for (const auto &[Ordinal, Flags] : A.Access)
    Protection |= Flags == cudaMemAccessFlagsProtRead ? PROT_READ
                                                      : PROT_READ | PROT_WRITE;
  require(mprotect(A.pointer(), A.Size, Protection) == 0,
          cudaErrorMemoryAllocation);
}

static cudaError_t setMappingAccess(uint64_t Begin, size_t Size,
                                    const CUmemAccessDesc *Rules,
                                    size_t Count) {
  return call([&] {
    require(Rules && Count != 0);
    for (size_t I = 0; I != Count; ++I) {
      deviceAtLocation(Rules[I].location);
      require(Rules[I].flags <= CU_MEM_ACCESS_FLAGS_PROT_READ ||
              Rules[I].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }
    for (const auto &A : mappingsIn(Begin, Size)) {
      for (size_t I = 0; I != Count; ++I)
        if (Rules[I].flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
          A->Access.erase(Rules[I].location.id);
        else
          A->Access[Rules[I].location.id] = cudaMemAccessFlags(Rules[I].flags);
      protectMapping(*A);
    }
  });
}
EXPORT(cuMemSetAccess, setMappingAccess)

static cudaError_t getMappingAccess(uint64_t *Flags,
                                    const CUmemLocation *Location,
                                    uint64_t Address) {
  return call([&] {
    const Allocation &A = deref(findAllocation(Address));
    require(A.Kind == MemoryKind::Mapped);
    const auto Rule = A.Access.find(deviceAtLocation(deref(Location)).Ordinal);
    deref(Flags) =
        Rule == A.Access.end() ? cudaMemAccessFlagsProtNone : Rule->second;
  });
}
EXPORT(cuMemGetAccess, getMappingAccess)
