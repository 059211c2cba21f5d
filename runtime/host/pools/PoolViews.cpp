// How UserPools gives each launch the regions as they are at its call.

#include "runtime/host/pools/DeviceViews.h"
#include "runtime/host/pools/UserPools.h"

using namespace cudasan;

// Only the accesses to an allocation whose regions are followed are checked for
// permission.
void UserPools::followPeerMemory(const Device &D,
                                 const std::vector<uint64_t> &Pointers) {
  for (const uint64_t Pointer : Pointers)
    if (const std::optional<Allocation> A = Registry.find(Pointer);
        A && A->UserPool == UserPoolState::None && A->Owner != D.id().Serial &&
        !A->isFreed())
      followRange(A->Begin, A->Size);
}

RegionMap::Forbids UserPools::forbidsOn(const Device &D) const {
  return [this, Ordinal = D.ordinal()](
             const std::vector<const PoolRegion *> &Around) {
    return Sets.forbidden(Ordinal, Around);
  };
}

void UserPools::update(Published &To, const Device &D,
                       FunctionRef<bool(const SpanContents &)> Abstains) {
  for (const auto &[Begin, End] : Regions.takeChanges())
    for (auto &[Serial, Trees] : ByDevice) {
      Trees.Current.Stale.add(Begin, End);
      if (Trees.Captured)
        Trees.Captured->Stale.add(Begin, End);
    }
  if (std::exchange(To.Binding, Sets.binding()) != Sets.binding())
    To.Stale.add(0, RegionMap::AddressLimit);
  for (const auto &[Begin, End] : std::exchange(To.Stale, {})) {
    std::vector<DescribedSpan> Spans;
    // A view abstains before its first span.
    bool WasAbstaining = Begin == 0;
    for (DescribedSpan &Span : Regions.spans(Begin, End, forbidsOn(D))) {
      const bool IsAbstaining = Abstains(*Span.Contents);
      if (!IsAbstaining)
        Spans.push_back(std::move(Span));
      else if (!WasAbstaining)
        Spans.push_back({{Span.OnDevice.From, abi::SpanAbstains, {}}, nullptr});
      WasAbstaining = IsAbstaining;
    }
    To.Tree.replace(Begin, End, std::move(Spans));
  }
}

View UserPools::takeView(Device &D, const std::vector<uint64_t> &Pointers) {
  NodeStore &Nodes = DeviceViews::of(D).nodes();
  const std::lock_guard Launching(LaunchMutex);
  std::unique_lock Lock(Mutex);
  if (Sets.hasPeerRules())
    followPeerMemory(D, Pointers);
  Published &Current = ByDevice[D.id().Serial].Current;
  update(Current, D,
         [](const SpanContents &At) { return At.belongsToGraphs(); });
  Lock.unlock();
  return Current.Tree.publish(Nodes);
}

View UserPools::takeCapturedView(Device &D,
                                 const std::vector<uint64_t> &Pointers) {
  NodeStore &Nodes = DeviceViews::of(D).nodes();
  const std::lock_guard Launching(LaunchMutex);
  std::unique_lock Lock(Mutex);
  // A program's own pool may lend a block to a graph for good. A tensor from
  // before the capture must still be there at the replay.
  for (const uint64_t Pointer : Pointers)
    if (const PoolRegion *R = Regions.findBlock(Pointer);
        R && !R->isFreed() && !R->IsTensor && R->Capture != Capture)
      Regions.changeBlock(R->Begin)->Capture = Capture;
  DeviceTrees &Trees = ByDevice[D.id().Serial];
  if (std::exchange(Trees.Capture, Capture) != Capture)
    Trees.Captured.reset();
  Published &Captured =
      Trees.Captured ? *Trees.Captured : Trees.Captured.emplace();
  update(Captured, D, [this](const SpanContents &At) {
    return !Capture || !At.Block || At.Block->Capture != Capture;
  });
  Lock.unlock();
  return Captured.Tree.publish(Nodes);
}

View UserPools::takeEmptyView(Device &D) {
  NodeStore &Nodes = DeviceViews::of(D).nodes();
  SpanTree Tree;
  Tree.replace(0, 0, {{{0, 0, {}}, nullptr}});
  const std::lock_guard Launching(LaunchMutex);
  return Tree.publish(Nodes);
}

void UserPools::noteNode(const std::vector<uint64_t> &Pointers) {
  const std::lock_guard Lock(Mutex);
  for (const uint64_t Pointer : Pointers)
    if (const PoolRegion *R = Regions.findBlock(Pointer);
        R && !R->isFreed() && !R->IsTensor)
      Regions.changeBlock(R->Begin)->IsInNode = true;
}

std::optional<abi::ShadowEntry> UserPools::findBounds(const Device &D,
                                                      uint64_t Pointer) {
  const std::lock_guard Lock(Mutex);
  const PoolRegion *Whole =
      Regions.findInnermost(Pointer, RegionRole::Allocation);
  const abi::RegionSpan Span = Regions.spanAt(Pointer, forbidsOn(D));
  if (!Whole || Whole->BelongsToGraphs || Span.Entry.End == 0)
    return std::nullopt;
  return Span.Forbidden ? abi::ShadowEntry() : Span.Entry;
}

std::map<uint64_t, abi::ShadowEntry>
UserPools::findCapturedBounds(const Device &D,
                              const std::vector<uint64_t> &Pointers) {
  std::map<uint64_t, abi::ShadowEntry> Found;
  const std::lock_guard Lock(Mutex);
  for (const uint64_t Pointer : Pointers)
    if (const PoolRegion *Block = Regions.findBlock(Pointer);
        Block && Capture && Block->Capture == Capture) {
      const abi::RegionSpan Span = Regions.spanAt(Pointer, forbidsOn(D));
      Found[Pointer] = Span.Forbidden ? abi::ShadowEntry() : Span.Entry;
    }
  return Found;
}

void UserPools::onCaptureBegin() {
  const std::lock_guard Lock(Mutex);
  Capture = ++LastCapture;
}

void UserPools::onCaptureEnd() {
  const std::lock_guard Lock(Mutex);
  Capture = 0;
}

void UserPools::onDeviceEnd(Device &D, DeviceEnd Why) {
  if (Why != DeviceEnd::Reset)
    return;
  const std::lock_guard Launching(LaunchMutex);
  const std::lock_guard Lock(Mutex);
  ByDevice.erase(D.id().Serial);
}
