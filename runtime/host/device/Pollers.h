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

// Of a launch, from the least trouble to the most.
enum class Polling : uint8_t { None, LeavesRoom, MayFillDevice };

class Pollers {
public:
  explicit Pollers(BackendContext &Context)
      : Context(Context), Multiprocessors(Context.capacity().Multiprocessors) {}

  Polling classify(const KernelInfo &Info, uint64_t Blocks) const;
  // The first lets our kernels in other streams finish, since the program's
  // copies may be queued behind them.
  void beforeLaunch(Polling Kind, const StreamInfo &S);
  void afterLaunch(Polling Kind, const StreamInfo &S);
  // A graph's launch is as bad as the worst node of any graph.
  void noteNode(Polling Kind);
  Polling ofGraphs() const { return OfGraphs; }

  // S has just been given a kernel or a fill of ours.
  void noteOwnWork(const StreamInfo &S);
  // Gives such work a short time to end.
  void awaitOwnWork(const StreamInfo &Except) { OwnWork.await(&Except); }
  // Whether such work could get stuck. In Except, it would follow the poller.
  bool mayFillDevice(const StreamInfo *Except = nullptr) {
    return Large.isPending(Except);
  }
  // Whether anything is pending that may never end without later work.
  bool hasAny() { return Small.isPending(nullptr) || Large.isPending(nullptr); }
  // Gives such work a short time to end, and says whether it has.
  bool awaitAll() { return Small.await(nullptr) && Large.await(nullptr); }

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
      std::unique_ptr<Milestone> Done;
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
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEVICE_POLLERS_H
