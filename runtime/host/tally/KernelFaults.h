// The errors by which CUDA says that a kernel has ended its context. Every
// later call fails with the same error, which does not say which kernel it was.

#ifndef CUDASAN_HOST_TALLY_KERNELFAULTS_H
#define CUDASAN_HOST_TALLY_KERNELFAULTS_H

#include "runtime/host/tally/PendingLaunches.h"

namespace cudasan {

bool isKernelFault(cudaError_t Error);
// A trap or a failed assertion, which a program may cause on purpose.
bool isTrap(cudaError_t Error);

Report diagnoseKernelFault(cudaError_t Error,
                           const std::vector<PendingLaunch> &Suspects);

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_KERNELFAULTS_H
