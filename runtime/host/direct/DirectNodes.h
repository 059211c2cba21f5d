// Puts direct copies in the place of captured kernels. Any thread may call it.
//
// Only the executable graph is changed, so the program sees its own graph. Each
// replay first checks that the bounds which the proofs relied on still hold,
// and puts the kernels back if they do not.

#ifndef CUDASAN_HOST_DIRECT_DIRECTNODES_H
#define CUDASAN_HOST_DIRECT_DIRECTNODES_H

#include "runtime/host/device/SavedLaunch.h"
#include "runtime/host/direct/DirectKernel.h"
#include "runtime/host/events/GraphKeeper.h"
#include "runtime/host/events/Observer.h"

#include <set>

namespace cudasan {

class DirectNodes final : public Observer {
public:
  // By pointer, the bounds that a pool's blocks had at a capture, and keep in
  // each replay.
  using CapturedBounds = std::map<uint64_t, abi::ShadowEntry>;
  // As the members of direct::LaunchMemory and direct::LaunchHistory.
  struct ReplayMemory {
    // Captured is null if there are none.
    FunctionRef<std::optional<abi::ShadowEntry>(
        uint64_t Pointer, const abi::ShadowEntry *Captured)>
        FindBounds;
    FunctionRef<uint64_t(uint64_t Pointer)> FindScanState;
  };

  DirectNodes(Backend &Cuda, GraphKeeper &Graphs)
      : Cuda(Cuda), Graphs(Graphs) {}

  // CUDA has just captured the launch.
  void noteCaptured(const LaunchEvent &L, CapturedBounds Bounds);
  void instantiate(cudaGraphExec_t Exec, cudaGraph_t Graph,
                   const GraphListing &Listing);
  // Call it before each replay. Returns how many of its nodes are direct.
  size_t prepareReplay(cudaGraphExec_t Exec, const Device &On,
                       const ReplayMemory &Memory);

  // Puts the program's kernels back, for good.
  void restore(cudaGraphExec_t Exec);
  // The same until later replays replace them again.
  void startOver(cudaGraphExec_t Exec);

  // Call these before the program's own calls.
  void destroyExec(cudaGraphExec_t Exec);
  void destroyNode(cudaGraphNode_t Node);
  void destroyGraph(cudaGraph_t Graph);

  void afterLaunch(const LaunchEvent &L, cudaError_t Result) override;
  void onGraphNodeEnable(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                         bool IsEnabled) override;
  void onDeviceEnd(Device &D, DeviceEnd Why) override;

private:
  struct Candidate {
    const KernelInfo *Info;
    uint64_t Context;
    CapturedBounds Bounds;
  };
  // A node as it was at the instantiation.
  struct Node : Candidate {
    SavedLaunch Launch;
    bool IsDirect = false;
    bool WasDisabled = false;
  };
  // That a pointer has these bounds.
  struct Assumption {
    uint64_t Pointer;
    bool IsCaptured;
    abi::ShadowEntry Bounds;

    bool operator<(const Assumption &Other) const;
  };
  struct Executable {
    GraphKeeper::Hold Source;
    std::map<cudaGraphNode_t, Node> Nodes;
    std::set<Assumption> Assumptions;
    // By pointer, the flags that the copies were given.
    std::map<uint64_t, uint64_t> ScanStates = {};
    uint64_t Replays = 0;
    size_t DirectCount = 0;
  };
  using Executables = std::map<cudaGraphExec_t, Executable>;

  // These need Mutex.
  bool substitute(cudaGraphExec_t Exec, cudaGraphNode_t Handle, Node &N,
                  const ReplayMemory &Memory, Executable &E);
  static bool isCurrent(const Executable &E, const ReplayMemory &Memory);
  void putBack(cudaGraphExec_t Exec, Executable &E);
  Executables::iterator restore(Executables::iterator Exec);

  Backend &Cuda;
  GraphKeeper &Graphs;
  std::atomic<bool> HasAny = false;
  std::mutex Mutex;
  std::map<cudaGraph_t, std::map<cudaGraphNode_t, Candidate>> Sources;
  Executables Execs;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DIRECT_DIRECTNODES_H
