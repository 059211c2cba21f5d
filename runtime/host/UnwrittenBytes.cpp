#include "runtime/host/UnwrittenBytes.h"

#include "runtime/device/Marks.h"

#include <algorithm>

using namespace cudasan;

namespace {
// Whole granules, at addresses with the same low bits as on the device.
struct alignas(abi::GranuleSize) CopiedGranules {
  static constexpr uint64_t Size = uint64_t(256) << 10;

  uint32_t Data[Size / 4];
  uint32_t Marks[Size / 32];
  abi::Grain Grain;
  bool HasPoisonData;

  // Adds the bytes at these offsets from Base.
  void judge(uint64_t Base, uint64_t Begin, uint64_t End,
             UnwrittenBytes &Found) {
    const uint64_t Step = device::evidenceSize(1, Grain);
    for (uint64_t At = Begin & -Step; At < End; At += Step) {
      if (!device::isUnwritten(reinterpret_cast<uint64_t>(Data) + At, Step,
                               device::Shape::Scalar, {&Marks[At / 32], Grain},
                               HasPoisonData))
        continue;
      if (Found.Count == 0)
        Found.First = Base + std::max(At, Begin);
      Found.Count += std::min(At + Step, End) - std::max(At, Begin);
    }
  }
};
} // namespace

std::optional<UnwrittenBytes>
cudasan::findUnwrittenBytes(Device &Owner, const Allocation &A, uint64_t Begin,
                            uint64_t End,
                            std::chrono::steady_clock::time_point Deadline) {
  if (!A.Marks)
    return std::nullopt;
  BackendContext &Context = Owner.context();
  const auto Read = [&Context](const uint32_t &OnDevice, uint32_t &Value) {
    return Context.read(reinterpret_cast<uint64_t>(&OnDevice), &Value, 4);
  };
  const abi::ContentsScratch *Scratch = Owner.marks()->state().Scratch;
  uint32_t LeastGrain = 0, HasPoisonData = 0;
  if (!Read(Scratch->LeastGrain, LeastGrain) ||
      !Read(Scratch->HasPoisonData, HasPoisonData))
    return std::nullopt;
  const auto Copy = std::make_unique<CopiedGranules>();
  Copy->Grain = abi::coarser(A.Marks->Grain, abi::Grain(LeastGrain));
  Copy->HasPoisonData = HasPoisonData;

  UnwrittenBytes Found;
  const uint64_t Limit = std::min(
      (End + abi::GranuleSize - 1) & -abi::GranuleSize, A.Begin + A.Footprint);
  for (uint64_t Base = Begin & -abi::GranuleSize; Base < End;
       Base += CopiedGranules::Size) {
    const uint64_t Size = std::min(Limit - Base, CopiedGranules::Size);
    std::fill(Copy->Data + Size / 4, std::end(Copy->Data), 0);
    if (std::chrono::steady_clock::now() > Deadline ||
        !Context.read(Base, Copy->Data, Size) ||
        !Context.read(A.Marks->Block.Address + (Base - A.Begin) / 8,
                      Copy->Marks, (Size + 7) / 8))
      return std::nullopt;
    Copy->judge(Base, std::max(Begin, Base) - Base, std::min(End - Base, Size),
                Found);
  }
  return Found;
}
