#include "runtime/host/device/Pollers.h"

#include <thread>

using namespace cudasan;

void Pollers::LatestWork::note(BackendContext &Context, const StreamInfo &S) {
  std::unique_ptr<StreamEvent> Done = Context.recordEvent(S.Handle);
  const std::lock_guard Lock(Mutex);
  ByStream[S.Id] = {std::move(Done)};
  // A program may create any number of streams, so drop those whose work is
  // done.
  constexpr size_t FewStreams = 16;
  if (ByStream.size() < 2 * SweptAt + FewStreams)
    return;
  for (auto Entry = ByStream.begin(); Entry != ByStream.end();)
    Entry = Entry->second.Done->isReached(/*Waits=*/false)
                ? ByStream.erase(Entry)
                : std::next(Entry);
  SweptAt = ByStream.size();
}

bool Pollers::LatestWork::find(const StreamInfo *Except, bool CountsOverdue) {
  const std::lock_guard Lock(Mutex);
  for (auto Entry = ByStream.begin(); Entry != ByStream.end();)
    if ((Except && Entry->first == Except->Id) ||
        (Entry->second.IsOverdue && !CountsOverdue))
      ++Entry;
    else if (Entry->second.Done->isReached(/*Waits=*/false))
      Entry = ByStream.erase(Entry);
    else
      return true;
  return false;
}

bool Pollers::LatestWork::isPending(const StreamInfo *Except) {
  return find(Except, /*CountsOverdue=*/true);
}

bool Pollers::LatestWork::await(const StreamInfo *Except) {
  // Enough for a copy of several GiB.
  constexpr std::chrono::milliseconds Timeout(500);
  const auto Deadline = std::chrono::steady_clock::now() + Timeout;
  while (find(Except, /*CountsOverdue=*/false)) {
    if (std::chrono::steady_clock::now() > Deadline) {
      const std::lock_guard Lock(Mutex);
      for (auto &[Stream, Pending] : ByStream)
        Pending.IsOverdue = true;
      return false;
    }
    std::this_thread::yield();
  }
  return !isPending(Except);
}

Polling Pollers::classify(const KernelSymbols &Info, uint64_t Blocks) const {
  if (!Info.MayPoll || Multiprocessors == 0)
    return Polling::None;
  // One block can take all of a multiprocessor, and two such kernels may run
  // side by side.
  return 2 * Blocks >= Multiprocessors ? Polling::MayFillDevice
                                       : Polling::LeavesRoom;
}

void Pollers::beforeLaunch(Polling Kind, const StreamInfo &S) {
  if (Kind == Polling::MayFillDevice)
    awaitOwnWork(S);
}

void Pollers::afterLaunch(Polling Kind, const StreamInfo &S) {
  if (Kind != Polling::None && Multiprocessors != 0)
    (Kind == Polling::MayFillDevice ? Large : Small).note(Context, S);
}

void Pollers::afterLaunchLazily(Polling Kind, const StreamInfo &S) {
  const std::lock_guard Lock(UnsettledMutex);
  Polling &Worst = Unsettled.try_emplace(S.Id, S, Kind).first->second.second;
  Worst = std::max(Worst, Kind);
  HasUnsettled = true;
}

// The lock keeps another thread from destroying a stream meanwhile.
void Pollers::settle() {
  if (!HasUnsettled)
    return;
  const std::lock_guard Lock(UnsettledMutex);
  for (const auto &[Id, Launch] : Unsettled)
    if (!Context.isIdle(Launch.first.Handle))
      afterLaunch(Launch.second, Launch.first);
  Unsettled.clear();
  HasUnsettled = false;
}

void Pollers::noteNode(Polling Kind) {
  for (Polling Before = OfGraphs; Before < Kind;)
    OfGraphs.compare_exchange_weak(Before, Kind);
}

void Pollers::noteOwnWork(const StreamInfo &S) {
  if (!S.Capture)
    OwnWork.note(Context, S);
}
