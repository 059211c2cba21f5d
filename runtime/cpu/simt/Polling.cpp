// The part of Block that deals with threads that may be spinning.
//
// A thread yields after so many polls. If its registers, its stack and the
// values that it polled are as they were the time before, it is going round in
// circles; if that goes for every thread that can run, the block is idle.

#include "runtime/cpu/simt/Block.h"
#include "runtime/cpu/simt/Messages.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace cudasan::cpu::simt {

// Divisible by the likely numbers of polls in a loop, so that a spinning thread
// always yields at the same one.
constexpr uint32_t PollsPerYield = 60;
constexpr size_t MaxHashedStack = 4096;
// No block has more.
constexpr ptrdiff_t MaxSharedSize = 228 << 10;

static uint64_t hashBytes(const char *Begin, size_t Size) {
  return std::hash<std::string_view>()({Begin, Size});
}

bool Block::isShared(const void *Address) const {
  return uintptr_t(Address) - uintptr_t(SharedWindow) < abi::SharedWindowSize;
}

void Block::countPoll(const char *Site) {
  if (++Polls.Count == PollsPerYield)
    spillAndYield(Site);
}

void Block::poll(const char *Site) {
  IsSelfContained = false;
  countPoll(Site);
}

void Block::pollAt(const void *Address, const char *Site) {
  // An aligned word faults only if the access itself would.
  const uint64_t Value = __atomic_load_n(
      reinterpret_cast<const uint64_t *>(uintptr_t(Address) & ~uintptr_t(7)),
      __ATOMIC_RELAXED);
  Polls.ValueHash = Polls.ValueHash * 0x100000001B3 + Value;
  if (isShared(Address))
    LastSharedPoll = static_cast<const char *>(Address);
  else
    IsSelfContained = false;
  countPoll(Site);
}

void Block::pollVolatile(const void *Address, const char *Site) {
  pollAt(Address, Site);
  if (isShared(Address))
    keepInStep(Site);
}

// The next three are not inlined: a frame that is hashed must hold none of the
// scheduler's variables.
__attribute__((noinline)) void Block::keepInStep(const char *Site) {
  Meetings.converge(__cudasan_cpu_thread.Rank, Site);
  suspend();
}

__attribute__((noinline)) void Block::spillAndYield(const char *Site) {
  __builtin_unwind_init();
  yield(Site);
  // A tail call would restore the registers first.
  asm volatile("" ::: "memory");
}

__attribute__((noinline)) void Block::yield(const char *Site) {
  const auto *Frames = static_cast<const char *>(__builtin_frame_address(0));
  const size_t Depth = CurrentStack.End - Frames;
  IsSelfContained &= Depth <= MaxHashedStack;
  const uint64_t Fingerprint =
      hashBytes(Frames, std::min(Depth, MaxHashedStack)) ^ Polls.ValueHash;
  Polls = {};

  const uint32_t Rank = __cudasan_cpu_thread.Rank;
  Suspended &T = Threads[Rank];
  T.YieldSite = Site;
  Meetings.yield(Rank);
  Yielded.push(Rank);
  watchSpin(std::exchange(T.Fingerprint, Fingerprint) == Fingerprint, Site);
  suspend();
}

// Which of the window a kernel uses is not known, but it is not far from what
// the kernel polls.
uint64_t Block::hashSharedMemory() const {
  const ptrdiff_t Polled = LastSharedPoll - SharedWindow;
  const ptrdiff_t Begin = std::max<ptrdiff_t>(Polled - MaxSharedSize, 0);
  const ptrdiff_t End =
      std::min<ptrdiff_t>(Polled + MaxSharedSize, abi::SharedWindowSize);
  return hashBytes(SharedWindow, MaxSharedSize) * 3 +
         hashBytes(SharedWindow + Begin, End - Begin);
}

void Block::watchSpin(bool Repeats, const char *Site) {
  SpinWatch::Activity Activity = SpinWatch::Busy;
  if (Repeats) {
    const bool OthersCanRun =
        NextRank < ThreadCount || !Meetings.released().empty();
    // The watch hears once of each round of the yielded threads.
    if (++RepeatedYields < std::max<uint64_t>(NextIdleRound, Yielded.size()) ||
        OthersCanRun)
      return;
    NextIdleRound = RepeatedYields + Yielded.size();
    Activity = std::exchange(IsSelfContained, true) ? SpinWatch::IdleOnShared
                                                    : SpinWatch::Idle;
  } else {
    RepeatedYields = NextIdleRound = 0;
  }

  switch (Watch.observe(*Owner, Activity, [&] { return hashSharedMemory(); })) {
  case SpinWatch::Wait:
    return;
  case SpinWatch::Warn:
    return warn(describeRunningThread() + " has been polling" + atSite(Site) +
                " for a long time, and may be waiting for something that will "
                "never happen");
  case SpinWatch::Deadlock:
    reportDeadlock();
  }
}

} // namespace cudasan::cpu::simt
