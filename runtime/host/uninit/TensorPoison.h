// Poisons the tensors that a framework's allocator hands out. Any thread may
// call it.
//
// A fill for each would cost as much as the model, and a later one could
// destroy what an unseen writer has put there. So a tensor is poisoned at once
// or never, and that depends on what became of the earlier ones from its site.

#ifndef CUDASAN_HOST_UNINIT_TENSORPOISON_H
#define CUDASAN_HOST_UNINIT_TENSORPOISON_H

#include "runtime/host/uninit/UninitTracker.h"

#include <unordered_map>

namespace cudasan {

class TensorPoison final : public Observer {
public:
  TensorPoison(AllocationRegistry &Registry, UninitTracker &Uninit)
      : Registry(Registry), Uninit(Uninit) {}

  // FindStream gives the stream for which the allocator has handed the tensor
  // out.
  void handOut(Span Tensor, StackTrace Where,
               FunctionRef<cudaStream_t()> FindStream);

  void onCaptureBegin() override { IsCapturing = true; }
  void onCaptureEnd() override;
  void beforeLaunch(const LaunchEvent &L) override;
  void beforeCopy(const Transfer &T, const CopyCall &Call) override;

private:
  struct Site {
    uint64_t Tensors = 0;
    // One of them went to a checked kernel before any other launch.
    bool FeedsChecks = false;
  };
  // A fill that another stream must wait for, before it uses the tensor.
  struct Fill {
    uint64_t End;
    StreamInfo In;
    uint64_t Context;
    std::unique_ptr<StreamEvent> Done;
  };

  bool isDue(uint64_t Key);
  void poison(Span Tensor, cudaStream_t Stream);
  bool needsWaits(cudaStream_t Stream) const;
  bool isOver(const Fill &F);
  // Needs FillMutex.
  void sweep(FunctionRef<bool(const Fill &)> IsDropped);
  void awaitFill(uint64_t Address, cudaStream_t Stream);

  AllocationRegistry &Registry;
  UninitTracker &Uninit;
  std::atomic<bool> IsCapturing = false, HasFills = false;
  // Null if the fills are in several streams.
  std::atomic<cudaStream_t> OnlyStream = nullptr;

  std::mutex SiteMutex;
  std::unordered_map<uint64_t, Site> Sites;

  std::mutex FillMutex;
  // By the tensor's start. The ranges do not overlap.
  std::map<uint64_t, Fill> Fills;
  size_t FillsAtLastSweep = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_TENSORPOISON_H
