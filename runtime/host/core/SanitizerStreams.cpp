// The Sanitizer's handling of the order between streams, and of kernels that
// may wait for each other.

#include "runtime/host/core/Sanitizer.h"

#include <algorithm>

using namespace cudasan;

void Sanitizer::followStream(
    cudaStream_t Stream,
    const std::function<void(StreamClocks &, const StreamInfo &)> &Change) {
  if (!followsStreams())
    return;
  const std::optional<StreamInfo> S = Known.backend().describeStream(Stream);
  if (!S || S->Capture)
    return;
  const auto Apply = [&](StreamClocks &Clocks) { Change(Clocks, *S); };
  Pending.update(Apply);
  if (Order.isActive())
    Order.update(Apply);
}

void Sanitizer::finishAllStreams() { Order.update(&StreamClocks::finishAll); }

void Sanitizer::noteBlockingWork(cudaStream_t Stream) {
  const std::shared_ptr<Device> Current = Known.currentDevice();
  const std::optional<StreamInfo> S = Known.backend().describeStream(Stream);
  if (Current && S && !S->Capture && S->Context == Current->id().Handle)
    Current->pollers().afterLaunch(Polling::LeavesRoom, *S);
}

static uint64_t countBlocks(const LaunchShape &Shape) {
  return uint64_t(Shape.GridSize[0]) * Shape.GridSize[1] * Shape.GridSize[2];
}

void Sanitizer::beforeLaunch(const LoadedKernel &K, const LaunchShape &Shape,
                             const StreamInfo &S) {
  Pending.expectLaunch();
  if (K.Info && K.Info->MayPoll) {
    Pollers &Running = K.On->pollers();
    Running.beforeLaunch(Running.classify(*K.Info, countBlocks(Shape)), S);
    // It may wait for the stream of an allocation that has yet to be made.
    Order.update([&S](StreamClocks &Clocks) { Clocks.poll(S); });
  } else if (Order.isActive()) {
    Order.update([&S](StreamClocks &Clocks) { Clocks.enqueue(S); });
  }
}

void Sanitizer::afterLaunch(const LoadedKernel &K, const LaunchShape &Shape,
                            const StreamInfo *S) {
  Tracked.afterLaunch(K.Info);
  if (!K.Info || !K.Info->MayPoll)
    return;
  Pollers &Running = K.On->pollers();
  const Polling Kind = Running.classify(*K.Info, countBlocks(Shape));
  if (!S)
    Running.noteNode(Kind);
  else if (S->Context == K.On->id().Handle)
    Running.afterLaunch(Kind, *S);
}

// A kernel that is given the host's memory can set a flag there, and the host
// can wait for that with no call.
void Sanitizer::noteSignalsToHost(const std::vector<Allocation> &Given,
                                  const StreamInfo &S) {
  if (std::any_of(Given.begin(), Given.end(), [](const Allocation &A) {
        return A.Kind == MemoryKind::Pinned || A.Kind == MemoryKind::Registered;
      }))
    Order.update([&S](StreamClocks &Clocks) { Clocks.finish(S); });
}
