#include "runtime/host/pools/DeviceViews.h"

#include <algorithm>
#include <set>

using namespace cudasan;

// A list is swept when it has doubled, and grown by this much.
constexpr size_t FewViews = 16;
// Past this, a report may describe a region by the view of a later launch.
constexpr size_t MostUses = 65536;

DeviceViews &DeviceViews::of(Device &D) {
  if (auto *Existing = D.features().find<DeviceViews>())
    return *Existing;
  const std::unique_lock Lock = D.lock();
  auto *Existing = D.features().find<DeviceViews>();
  return Existing ? *Existing
                  : D.features().attach(std::make_unique<DeviceViews>(D));
}

void DeviceViews::run(abi::ViewTask::Action What, const View &V,
                      const StreamInfo &S) {
  auto *Views = reinterpret_cast<abi::RegionViews *>(
      Owner.scratch() + offsetof(abi::Scratch, Regions));
  Owner.context().runViewTask(
      {Views, reinterpret_cast<uint64_t>(V->OnDevice.address()), What},
      S.Handle, V);
}

void DeviceViews::enter(const View &V, const StreamInfo &S, uint32_t Digest) {
  {
    const std::lock_guard Lock(UseMutex);
    if (Uses.size() > 2 * UsesAtLastSweep + FewViews) {
      // A view that never changes never expires, so only its latest uses stay.
      std::set<std::pair<uint32_t, const SpanNode *>> Later;
      const auto IsNeedless = [&Later](const Use &U) {
        const View Tree = U.Tree.lock();
        return !Tree || !Later.emplace(U.Digest, Tree.get()).second ||
               Later.size() > MostUses;
      };
      Uses.erase(Uses.begin(),
                 std::remove_if(Uses.rbegin(), Uses.rend(), IsNeedless).base());
      UsesAtLastSweep = Uses.size();
    }
    Uses.push_back({Digest, V});
  }
  run(abi::ViewTask::Action::Enter, V, S);
}

// A thread that recovers does not wait for its record to be read, and the
// report needs the view.
void DeviceViews::releaseLeftViews() {
  const auto Left =
      std::stable_partition(Holds.begin(), Holds.end(), [](const Hold &H) {
        return !H.Left->isReached(/*Waits=*/false);
      });
  if (Owner.mailbox().read() == abi::MailboxState::Idle)
    Holds.erase(Left, Holds.end());
  HoldsAtLastSweep = Holds.size();
}

void DeviceViews::leave(const View &V, const StreamInfo &S) {
  run(abi::ViewTask::Action::Leave, V, S);
  if (S.Capture)
    return;
  Owner.pollers().noteOwnWork(S);
  const std::lock_guard Lock(HoldMutex);
  if (Holds.size() > 2 * HoldsAtLastSweep + FewViews)
    releaseLeftViews();
  Holds.push_back({V, Owner.context().recordEvent(S.Handle)});
}

std::vector<View> DeviceViews::candidates(uint32_t Digest) {
  std::vector<View> Found;
  const std::lock_guard Lock(UseMutex);
  for (const bool Matches : {true, false})
    for (auto U = Uses.rbegin(); U != Uses.rend(); ++U)
      if (View Tree = U->Tree.lock(); Tree && (U->Digest == Digest) == Matches)
        Found.push_back(std::move(Tree));
  return Found;
}
