#include "runtime/host/core/LaunchView.h"

#include "runtime/host/pools/DeviceViews.h"

using namespace cudasan;

namespace {
// The launches from before a device's first view have none. While one may be
// running, it would take another stream's view for its own.
struct ViewlessLaunches final : DeviceAttachment {
  explicit ViewlessLaunches(uint64_t Last) : Last(Last) {}

  // A number from PendingLaunches, or 0 once all have finished.
  std::atomic<uint64_t> Last;
};
} // namespace

View LaunchView::take(const std::vector<uint64_t> &Pointers) {
  if (S->Capture)
    return Parts.Pools.takeCapturedView(On, Pointers);
  PendingLaunches &Pending = Parts.Launches.pending();
  if (!On.features().find<ViewlessLaunches>()) {
    const uint64_t Last = Pending.count();
    const std::unique_lock Lock = On.lock();
    if (!On.features().find<ViewlessLaunches>())
      On.features().attach(std::make_unique<ViewlessLaunches>(Last));
  }
  std::atomic<uint64_t> &Last = On.features().find<ViewlessLaunches>()->Last;
  if (Last && Pending.isFinishedThrough(Last))
    Last = 0;
  return Last && Pending.mayOverlap(Last, *S)
             ? Parts.Pools.takeEmptyView(On)
             : Parts.Pools.takeView(On, Pointers);
}

void LaunchView::enter(const std::vector<uint64_t> &Pointers, uint32_t Digest) {
  if (Entered || !Parts.Pools.isActive())
    return;
  if (!S)
    return Parts.Pools.noteNode(Pointers);
  if (S->Context != On.id().Handle || !On.context().prepareTasks())
    return;
  Entered = take(Pointers);
  // Taking a view can divide a peer's allocation.
  On.shadow().flush();
  if (Entered)
    DeviceViews::of(On).enter(Entered, *S, Digest);
}

LaunchView::~LaunchView() {
  if (Entered)
    DeviceViews::of(On).leave(Entered, *S);
}
