// The table of regions on one device (see runtime/abi/Regions.h).

#ifndef CUDASAN_HOST_POOLS_DEVICEREGIONS_H
#define CUDASAN_HOST_POOLS_DEVICEREGIONS_H

#include "runtime/abi/Regions.h"
#include "runtime/host/device/Device.h"
#include "runtime/host/support/RangeSet.h"

namespace cudasan {

// The device must be idle. Changed has the indices of the spans that differ
// from the last write: all of them, if their number does.
void writeRegions(Device &D, const std::vector<abi::RegionSpan> &Spans,
                  const RangeSet &Changed);

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_DEVICEREGIONS_H
