// Keeps the runtime from hanging a program whose kernels poll: they wait for a
// flag that later work will set. Nothing of ours may come between such a kernel
// and that work. Any thread may call it.
//
// Some of the runtime's work needs a free multiprocessor, which a large poller
// never leaves, and some needs an idle device, which no poller leaves.

#ifndef CUDASAN_HOST_DEVICE_POLLERS_H
#define CUDASAN_HOST_DEVICE_POLLERS_H

#include "runtime/common/Backend.h"

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

namespace cudasan {

// How a launch may poll, from the least trouble to the most.
enum class Polling : uint8_t { None, LeavesRoom, MayFillDevice };

class Pollers {
public:
  explicit Pollers(BackendContext &Context)
      : Context(Context), Multiprocessors(Context.capacity().Multiprocessors) {}

  Polling classify(const KernelSymbols &Info, uint64_t Blocks) const;
  // Before a large poller, beforeLaunch lets our kernels in other streams
  // finish, since the copies that the poller waits for may be queued behind
  // them.
  void beforeLaunch(Polling Kind, const StreamInfo &S);
  void afterLaunch(Polling Kind, const StreamInfo &S);
  // Like afterLaunch, but it calls CUDA only when the answer is needed. Call
  // settle before S is captured or destroyed.
  void afterLaunchLazily(Polling Kind, const StreamInfo &S);
  void settle();
  // The runtime does not know which graph a node is in, so every graph's launch
  // counts as the worst node so far.
  void noteNode(Polling Kind);
  Polling ofGraphs() const { return OfGraphs; }

  // S has just been given a kernel or a fill of ours.
  void noteOwnWork(const StreamInfo &S);
  // Gives our work in other streams a short time to end.
  void awaitOwnWork(const StreamInfo &Except) { OwnWork.await(&Except); }
  // Whether a large poller is running, so that a kernel or a fill of ours could
  // get stuck. Pollers in the stream Except do not count, since our work there
  // would follow them in any case.
  bool mayFillDevice(const StreamInfo *Except = nullptr) {
    settle();
    return Large.isPending(Except);
  }
  // Whether any poller is running, so that the device may never become idle.
  bool hasAny() {
    settle();
    return Small.isPending(nullptr) || Large.isPending(nullptr);
  }
  // Gives the pollers a short time to end, and says whether they have.
  bool awaitAll() {
    settle();
    return Small.await(nullptr) && Large.await(nullptr);
  }

private:
  // The latest work of one kind in each stream.
  class LatestWork {
  public:
    void note(BackendContext &Context, const StreamInfo &S);
    bool isPending(const StreamInfo *Except);
    // Gives up after a short time, since the work may be waiting for the
    // caller. No work is awaited twice.
    bool await(const StreamInfo *Except);

  private:
    struct Work {
      std::unique_ptr<StreamEvent> Done;
      bool IsOverdue = false;
    };
    bool find(const StreamInfo *Except, bool CountsOverdue);

    std::mutex Mutex;
    std::map<uint64_t, Work> ByStream;
    size_t SweptAt = 0;
  };

  BackendContext &Context;
  const unsigned Multiprocessors;
  std::atomic<Polling> OfGraphs = Polling::None;
  LatestWork Small, Large, OwnWork;

  std::mutex UnsettledMutex;
  // By stream, the worst launch that has no event yet.
  std::map<uint64_t, std::pair<StreamInfo, Polling>> Unsettled;
  std::atomic<bool> HasUnsettled = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_POLLERS_H
