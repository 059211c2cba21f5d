// Which kernels each executable graph runs, so that a kernel counts when its
// graph is launched and not when it is captured. It makes no CUDA call. Any
// thread may call it.

#ifndef CUDASAN_HOST_TALLY_GRAPHKERNELS_H
#define CUDASAN_HOST_TALLY_GRAPHKERNELS_H

#include "runtime/common/Backend.h"
#include "runtime/host/tally/LaunchTally.h"

#include <atomic>

namespace cudasan {

class GraphKernels {
public:
  // The kernel has been put in some graph.
  void addKernel(void *Kernel, const KernelRecord &Record);

  void define(cudaGraphExec_t Exec, const GraphListing &Listing);
  void update(cudaGraphExec_t Exec, const GraphListing &Listing);
  void setKernel(cudaGraphExec_t Exec, cudaGraphNode_t Node, void *Kernel);
  void setEnabled(cudaGraphExec_t Exec, cudaGraphNode_t Node, bool IsEnabled);

  KernelCounts kernelsOf(cudaGraphExec_t Exec);

private:
  struct Executable {
    std::map<cudaGraphNode_t, void *> Kernels;
    std::set<cudaGraphNode_t> Disabled;
    // See GraphListing. It is also true of a graph that was instantiated
    // unseen.
    bool HasHiddenNodes = true;
    // Worked out at the first launch after a change.
    std::optional<KernelCounts> Counts;
  };

  KernelCounts countKernels(const Executable &Graph) const;

  std::mutex Mutex;
  std::map<void *, const KernelRecord *> Records;
  // The kernels that were put in a graph, and have not been in a listing since.
  std::set<void *> Unplaced;
  std::map<cudaGraphExec_t, Executable> Executables;
};

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_GRAPHKERNELS_H
