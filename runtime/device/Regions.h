// Finds the region of a divided allocation that holds an address.

#ifndef CUDASAN_DEVICE_REGIONS_H
#define CUDASAN_DEVICE_REGIONS_H

#include "runtime/device/Objects.h"

namespace cudasan::device {

// Null if the allocation's own bounds apply.
CUDASAN_COLD inline const abi::RegionSpan *findRegion(int64_t Address) {
  const auto &Table = asGlobal(state().DeviceScratch)->Regions;
  const abi::RegionSpan *After = Table.Spans;
#pragma nounroll
  for (uint32_t Count = Table.Count; Count;) {
    const uint32_t Half = Count / 2;
    const bool IsBehind = asGlobal(After)[Half].From <= Address;
    After += IsBehind ? Half + 1 : 0;
    Count = IsBehind ? Count - Half - 1 : Half;
  }
  return After != Table.Spans && After[-1].Entry.End != 0 ? After - 1 : nullptr;
}

// Entry is the shadow's for Address.
inline const abi::RegionSpan *regionIn(abi::ShadowEntry Entry,
                                       int64_t Address) {
  return Entry.isDivided() ? findRegion(Address) : nullptr;
}

inline bool isForbidden(int64_t Address, const abi::AccessSite &Site) {
  const abi::RegionSpan *Region =
      regionIn(abi::findEntry<FreshReader>(state().Shadow, Address), Address);
  const uint32_t Plain =
      Site.Type == abi::AccessType::Read ? abi::MayRead : abi::MayWrite;
  return Region &&
         (Region->Forbidden & (Site.IsAtomic ? abi::MayUseAtomics : Plain));
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_REGIONS_H
