#include "runtime/host/tally/PendingLaunches.h"

#include "runtime/host/support/SavedRun.h"

#include <algorithm>

using namespace cudasan;

void PendingLaunches::publish() {
  IsEmpty = Entries.empty();
  if (const bool IsPending = OwnEntries != 0;
      IsSavedPending.exchange(IsPending) != IsPending)
    saved::pending(IsPending);
}

template <class Predicate> void PendingLaunches::removeIf(Predicate IsOver) {
  if (Entries.empty())
    return;
  for (auto Each = Entries.begin(); Each != Entries.end();) {
    const bool IsRemoved = IsOver(Each->second);
    OwnEntries -= IsRemoved && !std::get<0>(Each->first)->IsFromLibrary;
    Each = IsRemoved ? Entries.erase(Each) : std::next(Each);
  }
  if (Entries.empty())
    Clocks.finishAll();
  publish();
}

void PendingLaunches::expectLaunch() {
  if (!IsSavedPending && !IsSavedPending.exchange(true))
    saved::pending(true);
}

void PendingLaunches::add(const KernelCounts &Launched, StackTrace Where,
                          uint64_t Context, const StreamInfo &S) {
  const std::lock_guard Lock(Mutex);
  const Entry Latest = {Context, ++Count, Clocks.enqueue(S)};
  for (const auto &[Kernel, Times] : Launched)
    OwnEntries +=
        Entries.insert_or_assign({Kernel, Where, S.Id}, Latest).second &&
        !Kernel->IsFromLibrary;
  publish();
}

void PendingLaunches::follow(const OrderEvent &Event) {
  if (IsEmpty)
    return;
  const std::lock_guard Lock(Mutex);
  Clocks.apply(Event);
  if (Event.What == OrderEvent::StreamDone ||
      Event.What == OrderEvent::EventDone)
    removeIf([this](const Entry &E) { return Clocks.isFinished(E.Point); });
}

bool PendingLaunches::isFinishedThrough(uint64_t Number) {
  const std::lock_guard Lock(Mutex);
  return std::none_of(Entries.begin(), Entries.end(), [=](const auto &Each) {
    return Each.second.Number <= Number;
  });
}

bool PendingLaunches::mayOverlap(uint64_t Number, const StreamInfo &S) {
  const std::lock_guard Lock(Mutex);
  Clocks.enqueue(S);
  return std::any_of(Entries.begin(), Entries.end(), [&](const auto &Each) {
    return Each.second.Number <= Number &&
           std::get<0>(Each.first)->Covered != Coverage::Unchecked &&
           !Clocks.precedes(Each.second.Point, S);
  });
}

uint64_t PendingLaunches::count() {
  const std::lock_guard Lock(Mutex);
  return Count;
}

void PendingLaunches::finish(uint64_t Context, uint64_t Number) {
  const std::lock_guard Lock(Mutex);
  removeIf([=](const Entry &E) {
    return E.Context == Context && E.Number <= Number;
  });
}

std::vector<PendingLaunch>
PendingLaunches::takeSuspects(std::optional<uint64_t> Context) {
  const auto IsSuspect = [Context](const Entry &E) {
    return Context.value_or(E.Context) == E.Context;
  };
  const std::lock_guard Lock(Mutex);
  // The symbol makes the order of a graph's kernels the same in every run.
  std::multimap<std::tuple<bool, uint64_t, std::string_view>, PendingLaunch>
      Ranked;
  for (const auto &[Key, E] : Entries)
    if (const auto &[Kernel, Where, Stream] = Key; IsSuspect(E))
      Ranked.insert({{Kernel->Covered == Coverage::Checked, Count - E.Number,
                      Kernel->Symbol},
                     {Kernel, Where}});
  removeIf(IsSuspect);

  std::vector<PendingLaunch> Suspects;
  std::set<std::string_view> Named;
  for (const auto &[Rank, Launch] : Ranked)
    if (Named.insert(Launch.Kernel->Symbol).second)
      Suspects.push_back(Launch);
  return Suspects;
}
