#include "runtime/host/uninit/UnwrittenBytes.h"

#include "runtime/common/Marks.h"
#include "runtime/host/support/Timeout.h"
#include "runtime/host/uninit/MarkStore.h"

#include <algorithm>

using namespace cudasan;

namespace {
// Whole granules, at addresses with the same low bits as on the device.
struct alignas(abi::GranuleSize) CopiedGranules {
  static constexpr uint64_t Size = uint64_t(256) << 10;

  uint32_t Data[Size / 4];
  uint32_t Marks[Size / 32];
  abi::StoreWidth StoreWidth;
  bool HasPoisonData;

  // Gives Found each unwritten unit between the offsets Begin and End. Base is
  // the granules' address on the device.
  template <class Listener>
  void judge(uint64_t Base, uint64_t Begin, uint64_t End, Listener Found) {
    const uint64_t Step = device::evidenceSize(1, StoreWidth);
    for (uint64_t At = Begin & -Step; At < End; At += Step) {
      if (!device::isUnwritten(reinterpret_cast<uint64_t>(Data) + At, Step,
                               device::Shape::Scalar,
                               {&Marks[At / 32], StoreWidth}, HasPoisonData))
        continue;
      Found(Base + std::max(At, Begin),
            std::min(At + Step, End) - std::max(At, Begin));
    }
  }
};
} // namespace

// Gives Found the address and size of each unwritten unit, in order.
template <class Listener>
static bool
visitUnwritten(Device &Owner, const Allocation &A, uint64_t Begin, uint64_t End,
               std::chrono::steady_clock::time_point Deadline, Listener Found) {
  if (!A.Marks)
    return false;
  BackendContext &Context = Owner.context();
  const auto Read = [&Context](const uint32_t &OnDevice, uint32_t &Value) {
    return Context.read(reinterpret_cast<uint64_t>(&OnDevice), &Value, 4);
  };
  const abi::ContentsScratch *Scratch = MarkStore::of(Owner)->state().Scratch;
  uint32_t LeastStoreWidth = 0, HasPoisonData = 0;
  if (!Read(Scratch->LeastStoreWidth, LeastStoreWidth) ||
      !Read(Scratch->HasPoisonData, HasPoisonData))
    return false;
  const auto Copy = std::make_unique<CopiedGranules>();
  Copy->StoreWidth =
      abi::wider(A.Marks->StoreWidth, abi::StoreWidth(LeastStoreWidth));
  Copy->HasPoisonData = HasPoisonData;

  const uint64_t Limit = std::min(
      (End + abi::GranuleSize - 1) & -abi::GranuleSize, A.Begin + A.Footprint);
  for (uint64_t Base = Begin & -abi::GranuleSize; Base < End;
       Base += CopiedGranules::Size) {
    const uint64_t Size = std::min(Limit - Base, CopiedGranules::Size);
    std::fill(Copy->Data + Size / 4, std::end(Copy->Data), 0);
    if (std::chrono::steady_clock::now() > Deadline ||
        !Context.read(Base, Copy->Data, Size) ||
        !Context.read(A.Marks->bits() + (Base - A.Begin) / 8, Copy->Marks,
                      (Size + 7) / 8))
      return false;
    Copy->judge(Base, std::max(Begin, Base) - Base, std::min(End - Base, Size),
                Found);
  }
  return true;
}

std::optional<UnwrittenBytes>
cudasan::findUnwrittenBytes(Device &Owner, const Allocation &A, uint64_t Begin,
                            uint64_t End,
                            std::chrono::steady_clock::time_point Deadline) {
  UnwrittenBytes Found;
  const auto Add = [&Found](uint64_t Address, uint64_t Size) {
    if (Found.Count == 0)
      Found.First = Address;
    Found.Count += Size;
  };
  return visitUnwritten(Owner, A, Begin, End, Deadline, Add)
             ? std::optional(Found)
             : std::nullopt;
}

std::vector<bool> cudasan::listUnwrittenBytes(Device &Owner,
                                              const Allocation &A,
                                              uint64_t Begin, uint64_t End) {
  std::vector<bool> Flags(End - Begin);
  const auto Set = [&](uint64_t Address, uint64_t Size) {
    std::fill_n(Flags.begin() + ptrdiff_t(Address - Begin), Size, true);
  };
  if (!visitUnwritten(Owner, A, Begin, End,
                      std::chrono::steady_clock::time_point::max(), Set))
    Flags.clear();
  return Flags;
}

uint64_t cudasan::countUnwrittenBytes(AllocationRegistry &Registry,
                                      uint64_t Address) {
  constexpr std::chrono::seconds Timeout(2);
  const std::optional<Allocation> A = Registry.find(Address);
  const std::shared_ptr<Device> Owner =
      A ? Registry.findDevice(A->Owner) : nullptr;
  // While one thread is in a copy or a free, CUDA makes all others wait. So try
  // a single byte first.
  if (!Owner ||
      !finishesWithin(std::chrono::milliseconds(200), [Owner, Address] {
        char Byte = 0;
        Owner->context().read(Address, &Byte, 1);
      }))
    return 0;
  const auto Count = std::make_shared<std::atomic<uint64_t>>(0);
  // The reader must stop before we do, since the memory may be freed once we
  // return.
  finishesWithin(Timeout + std::chrono::seconds(1),
                 [=, Deadline = std::chrono::steady_clock::now() + Timeout] {
                   if (const auto Found = findUnwrittenBytes(
                           *Owner, *A, A->Begin, A->end(), Deadline))
                     *Count = Found->Count;
                 });
  return *Count;
}
