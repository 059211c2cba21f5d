// How reports describe a pool's regions.

#ifndef CUDASAN_HOST_POOLS_POOLREPORTS_H
#define CUDASAN_HOST_POOLS_POOLREPORTS_H

#include "runtime/host/pools/RegionMap.h"
#include "runtime/host/report/Report.h"

namespace cudasan {

Region describeRegion(const RegionMap &Regions, const PoolRegion &R);

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_POOLREPORTS_H
