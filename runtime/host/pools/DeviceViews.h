// The views that one device's launches have, from the launch call until the
// stream has left them. Any thread may call it.

#ifndef CUDASAN_HOST_POOLS_DEVICEVIEWS_H
#define CUDASAN_HOST_POOLS_DEVICEVIEWS_H

#include "runtime/host/device/Device.h"
#include "runtime/host/pools/SpanTree.h"

namespace cudasan {

class DeviceViews final : public DeviceAttachment {
public:
  explicit DeviceViews(Device &Owner) : Owner(Owner), Nodes(Owner.context()) {}
  static DeviceViews &of(Device &D);

  // Hold UserPools::LaunchMutex.
  NodeStore &nodes() { return Nodes; }
  size_t deviceBytes() override { return Nodes.deviceBytes(); }

  // These go around a launch in S. Digest is the launch's, or 0 for a graph.
  void enter(const View &V, const StreamInfo &S, uint32_t Digest);
  void leave(const View &V, const StreamInfo &S);

  // The views that a fault may have had, likeliest first. It makes no CUDA
  // call.
  std::vector<View> candidates(uint32_t Digest);

private:
  struct Use {
    uint32_t Digest;
    std::weak_ptr<const SpanNode> Tree;
  };
  // Keeps a view alive until its stream has left it.
  struct Hold {
    View Tree;
    std::unique_ptr<StreamEvent> Left;
  };

  void run(abi::ViewTask::Action What, const View &V, const StreamInfo &S);
  void releaseLeftViews();

  Device &Owner;
  NodeStore Nodes;

  std::mutex UseMutex;
  std::vector<Use> Uses;
  size_t UsesAtLastSweep = 0;

  std::mutex HoldMutex;
  std::vector<Hold> Holds;
  size_t HoldsAtLastSweep = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_POOLS_DEVICEVIEWS_H
