#include "runtime/host/tally/PendingLaunches.h"

#include "runtime/host/support/SavedRun.h"

#include <algorithm>

using namespace cudasan;

void PendingLaunches::publish() {
  IsEmpty = Entries.empty();
  saved::pending(!Entries.empty());
}

template <class Predicate> void PendingLaunches::removeIf(Predicate IsOver) {
  if (Entries.empty())
    return;
  for (auto Each = Entries.begin(); Each != Entries.end();)
    Each = IsOver(Each->second) ? Entries.erase(Each) : std::next(Each);
  if (!Entries.empty())
    return;
  Clocks.finishAll();
  publish();
}

void PendingLaunches::expectLaunch() {
  if (IsEmpty)
    saved::pending(true);
}

void PendingLaunches::add(const KernelCounts &Launched, StackTrace Where,
                          uint64_t Context, const StreamInfo &S) {
  const std::lock_guard Lock(Mutex);
  const Entry Latest = {Context, ++Count, Clocks.enqueue(S)};
  for (const auto &[Kernel, Times] : Launched)
    Entries[{Kernel, Where, S.Id}] = Latest;
  publish();
}

void PendingLaunches::follow(const OrderEvent &Event) {
  if (IsEmpty)
    return;
  const std::lock_guard Lock(Mutex);
  Clocks.apply(Event);
  removeIf([this](const Entry &E) { return Clocks.isFinished(E.Point); });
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
