// Takes the launches of kernels and graphs. It needs only a kernel's handle and
// arguments, whichever API they came through.

#ifndef CUDASAN_HOST_CORE_LAUNCHER_H
#define CUDASAN_HOST_CORE_LAUNCHER_H

#include "runtime/host/core/Synchronizer.h"

namespace cudasan {

// How far the runtime has taken a launch. Unless it is DoneByCopy, the
// program's own call is still to be made.
enum class LaunchState : uint8_t { Unchecked, Checked, DoneByCopy };
using RealLaunch = FunctionRef<cudaError_t(LaunchState)>;

class Launcher {
public:
  Launcher(Components &Parts, Synchronizer &Sync) : Parts(Parts), Sync(Sync) {}

  // CUDA has just loaded the kernel. The steps that must wait for the device
  // happen now, so that the kernel's launch waits for nothing. Returns null if
  // there is no current context, or no such kernel.
  const KernelInfo *preload(void *Kernel);
  // Makes the kernel ready to run, and has Real carry out what is left.
  cudaError_t launch(const LaunchRequest &Request, RealLaunch Real);
  cudaError_t launchGraph(cudaGraphExec_t Exec, cudaStream_t Stream,
                          RealCall Real);
  void instantiateGraph(cudaGraphExec_t Exec, cudaGraph_t Graph,
                        uint64_t Flags);
  // Real updates Exec to Graph.
  cudaError_t updateGraph(cudaGraphExec_t Exec, cudaGraph_t Graph,
                          RealCall Real);
  // Real begins a capture in Stream, or ends it.
  cudaError_t beginCapture(cudaStream_t Stream, RealCall Real);
  cudaError_t endCapture(cudaStream_t Stream, RealCall Real);
  // The program is about to destroy a stream.
  void forgetStream(cudaStream_t Stream);

private:
  const KernelInfo *prepare(Device *On, void *Kernel);
  std::optional<StreamInfo> describeStream(cudaStream_t Stream);
  bool isForGraph(cudaStream_t Stream);
  void selectLaunch(const KernelInfo &Info, cudaStream_t Stream);
  std::optional<abi::ShadowEntry>
  findFixedBounds(const Device &On, const std::vector<Allocation> &Among,
                  uint64_t Pointer, const abi::ShadowEntry *Captured = nullptr);
  GraphListing listKernels(cudaGraph_t Graph);
  void leaveCapture(cudaStream_t Stream);
  uint64_t findScanState(Device &On, const std::vector<Allocation> &Among,
                         uint64_t Pointer, const StreamInfo &S);
  void prepareDirectNodes(cudaGraphExec_t Exec, Device &On,
                          const StreamInfo &S);
  uint32_t logLaunch(const LaunchEvent &L);
  cudaError_t launchChecked(LaunchEvent &L, const std::optional<StreamInfo> &S,
                            RealLaunch Real);
  cudaError_t submit(const LaunchEvent &L, LaunchState State, RealLaunch Real);

  Components &Parts;
  Synchronizer &Sync;

  // Held while the observers hear of a capture's beginning or end.
  std::mutex CaptureMutex;
  // The streams that have begun a capture. Each thread's own has the same
  // handle.
  std::multiset<cudaStream_t> Capturing;
  std::atomic<bool> IsCapturing = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_CORE_LAUNCHER_H
