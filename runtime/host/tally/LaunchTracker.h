// Keeps the account of launches: which kernels ran, with or without checks, and
// which may still be running.

#ifndef CUDASAN_HOST_TALLY_LAUNCHTRACKER_H
#define CUDASAN_HOST_TALLY_LAUNCHTRACKER_H

#include "runtime/host/events/Observer.h"
#include "runtime/host/tally/GraphKernels.h"
#include "runtime/host/tally/PendingLaunches.h"

namespace cudasan {

class LaunchTracker final : public Observer {
public:
  explicit LaunchTracker(const ReportFilter &Filter) : Tally(Filter) {}

  LaunchTally &tally() { return Tally; }
  PendingLaunches &pending() { return Pending; }

  // Whether a launch of the graph runs a kernel that has checks.
  bool hasCheckedKernels(cudaGraphExec_t Exec);

  void beforeLaunch(const LaunchEvent &L) override {
    if (L.Queue && !(L.Info && L.Info->isFromLibrary()))
      Pending.expectLaunch();
  }
  void afterLaunch(const LaunchEvent &L, cudaError_t Result) override;

  void onCaptureBegin() override { SeesCaptures = true; }
  void onGraphDefine(cudaGraphExec_t Exec,
                     const GraphListing &Listing) override {
    Graphs.define(Exec, Listing);
  }
  void onGraphUpdate(cudaGraphExec_t Exec,
                     const GraphListing &Listing) override {
    Graphs.update(Exec, Listing);
  }
  void onGraphNodeEnable(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                         bool IsEnabled) override {
    Graphs.setEnabled(Exec, Node, IsEnabled);
  }
  void beforeGraphLaunch(const GraphLaunchEvent &L) override {
    if (L.Queue)
      Pending.expectLaunch();
  }
  void afterGraphLaunch(const GraphLaunchEvent &L, cudaError_t Result) override;

  bool followsStreams() const override { return !Pending.isEmpty(); }
  void onOrder(const OrderEvent &E) override { Pending.follow(E); }
  void onExit() override { Tally.warnOfUnchecked(); }
  void onTerminate(const Report *, Device *) override { Tally.saveTotals(); }

private:
  void noteQueued(const KernelCounts &Kernels, StackTrace Where,
                  const StreamInfo &S, uint64_t Context, cudaError_t Result);
  void noteInGraph(const LaunchRequest &L, const KernelRecord &Record);

  LaunchTally Tally;
  GraphKernels Graphs;
  PendingLaunches Pending;
  // The program has begun a capture by a call that the runtime sees. If it has
  // not, the runtime started late, and the graph's launches may go unseen too.
  std::atomic<bool> SeesCaptures = false;
};

} // namespace cudasan

#endif // CUDASAN_HOST_TALLY_LAUNCHTRACKER_H
