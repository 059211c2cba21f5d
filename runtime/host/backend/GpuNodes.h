// Describes the nodes of a graph on a real GPU; see Backend::listNodes.

#ifndef CUDASAN_HOST_BACKEND_GPUNODES_H
#define CUDASAN_HOST_BACKEND_GPUNODES_H

#include "runtime/common/Backend.h"
#include "runtime/host/backend/GpuDriver.h"

namespace cudasan {

// Empty if CUDA refuses.
std::optional<std::vector<CUgraphNode>> listHandles(const Driver &D,
                                                    CUgraph Graph);

std::vector<GraphNode> listGpuNodes(const Driver &D, Backend &Cuda,
                                    cudaGraph_t Graph);

} // namespace cudasan

#endif // CUDASAN_HOST_BACKEND_GPUNODES_H
