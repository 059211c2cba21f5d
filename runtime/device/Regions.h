// Finds the region of a divided allocation that holds an address.

#ifndef CUDASAN_DEVICE_REGIONS_H
#define CUDASAN_DEVICE_REGIONS_H

#include "runtime/common/RegionViews.h"
#include "runtime/device/Objects.h"

namespace cudasan::device {

CUDASAN_COLD inline abi::BoundsPair findRegion(int64_t Address) {
  const Allowance Found = findAllowance(&scratch().Regions, Address);
  return abi::BoundsPair{Found.BeginAndForbidden, Found.End};
}

// Entry is the shadow's for Address.
inline Allowance regionIn(abi::ShadowEntry Entry, int64_t Address) {
  if (!Entry.isDivided())
    return {};
  const abi::BoundsPair Found = findRegion(Address);
  return {Found[0], Found[1]};
}

inline bool isForbidden(int64_t Address, const abi::AccessSite &Site) {
  const Allowance Region =
      regionIn(abi::findEntry<FreshReader>(state().Shadow, Address), Address);
  const uint32_t Plain =
      Site.Type == abi::AccessType::Read ? abi::MayRead : abi::MayWrite;
  return Region.forbidden() & (Site.IsAtomic ? abi::MayUseAtomics : Plain);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_REGIONS_H
