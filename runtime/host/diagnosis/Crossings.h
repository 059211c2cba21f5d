// Tells a far overflow from a legal way to reach one allocation from the start
// of another. There are two such ways: host code shifted a pointer until it
// happened to equal that start, or it passed the kernel the distance between
// the allocations.

#ifndef CUDASAN_HOST_DIAGNOSIS_CROSSINGS_H
#define CUDASAN_HOST_DIAGNOSIS_CROSSINGS_H

#include "runtime/abi/Device.h"
#include "runtime/host/device/LaunchLog.h"

namespace cudasan {

// Candidates are the launches that the record may be from.
bool isLegalCrossing(const abi::FaultRecord &Record,
                     const std::vector<LaunchArguments> &Candidates);

} // namespace cudasan

#endif // CUDASAN_HOST_DIAGNOSIS_CROSSINGS_H
