// Adds the source's values to a report: the kernel's arguments, and the index
// of the access.

#ifndef CUDASAN_HOST_DIAGNOSIS_ARGUMENTS_H
#define CUDASAN_HOST_DIAGNOSIS_ARGUMENTS_H

#include "runtime/host/device/LaunchLog.h"
#include "runtime/host/report/Report.h"

#include <functional>

namespace cudasan {

using RegionFinder = std::function<std::optional<Region>(uint64_t Address)>;

// The failing launch is one of Candidates. Root is the pointer that the access
// was derived from.
void addValues(Report &R, const std::vector<LaunchArguments> &Candidates,
               uint64_t Root, const RegionFinder &Find);

} // namespace cudasan

#endif // CUDASAN_HOST_DIAGNOSIS_ARGUMENTS_H
