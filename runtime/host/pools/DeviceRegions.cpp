#include "runtime/host/pools/DeviceRegions.h"

#include "runtime/host/support/Output.h"

#include <algorithm>

using namespace cudasan;

namespace {
struct RegionBuffer final : DeviceAttachment {
  size_t deviceBytes() override { return Bytes; }

  uint64_t Address = 0;
  size_t Bytes = 0;
};
} // namespace

void cudasan::writeRegions(Device &D, const std::vector<abi::RegionSpan> &Spans,
                           const RangeSet &Changed) {
  const std::unique_lock Lock = D.lock();
  auto *Buffer = D.features().find<RegionBuffer>();
  if (!Buffer)
    Buffer = &D.features().attach(std::make_unique<RegionBuffer>());
  DeviceStorage &Storage = D.context();
  const size_t Bytes = Spans.size() * sizeof(abi::RegionSpan);
  if (Bytes > Buffer->Bytes) {
    Buffer->Bytes = std::max<size_t>(2 * Bytes, abi::PageSize);
    Buffer->Address = Storage.allocate(Buffer->Bytes);
    if (!Buffer->Address)
      fatal("CUDA refused the memory for the regions of the program's pools");
  }
  const abi::RegionTable Table = {
      reinterpret_cast<const abi::RegionSpan *>(Buffer->Address), Spans.size()};
  for (const auto &[First, Last] : Changed)
    Storage.write(Buffer->Address + First * sizeof(abi::RegionSpan),
                  &Spans[First], (Last - First) * sizeof(abi::RegionSpan));
  Storage.write(D.scratch() + offsetof(abi::Scratch, Regions), &Table,
                sizeof Table);
  Storage.finishWrites();
}
