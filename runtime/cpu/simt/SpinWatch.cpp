// A busy block may be computing with atomics, or spinning with a counter. It is
// treated like an idle one, but much later. An idle block may yet be working on
// memory that it does not poll, so it is never put to sleep.

#include "runtime/cpu/simt/SpinWatch.h"

#include "runtime/cpu/simt/ThreadPool.h"

#include <thread>

namespace cudasan::cpu::simt {

using namespace std::chrono_literals;

constexpr uint32_t BusyYieldsPerLook = 2048;
// A short wait gives way after every round, and a long one after this long.
constexpr uint32_t EagerRounds = 16;
constexpr Clock::duration IdleTurn = 500us;

constexpr Clock::duration WidenWhenIdle = 5ms;
constexpr Clock::duration WidenWhenBusy = 1s;
constexpr Clock::duration HashSharedAfter = 100ms;
constexpr Clock::duration DeadlockAfter = 3s;
// Longer than a thread that has failed a check waits for the host.
constexpr Clock::duration WarnWhenIdle = 10s;
constexpr Clock::duration WarnWhenBusy = 60s;

void SpinWatch::setActivity(Launch &L, Activity Current) {
  if (Current == State)
    return;
  L.addIdleBlocks(int(Current != Busy) - int(State != Busy));
  State = Current;
  StateTime = Clock::now();
  IdleRounds = 0;
  SharedHash.reset();
}

void SpinWatch::reset(Launch &L) {
  setActivity(L, Busy);
  BusyYields = 0;
  SeenProgress = 0;
}

void SpinWatch::giveWay(const Launch &L, Clock::time_point Now) {
  const unsigned BlocksPerCore = L.runningBlocks() / usableCores();
  const bool ShouldYield =
      State == Busy ? BlocksPerCore > 1
                    : ++IdleRounds <= EagerRounds ||
                          (Now - RunningSince) * (BlocksPerCore + 1) > IdleTurn;
  if (ShouldYield) {
    std::this_thread::yield();
    RunningSince = Clock::now();
  }
}

bool SpinWatch::isDeadlocked(
    Clock::time_point Now, const std::function<uint64_t()> &HashSharedMemory) {
  // Counting rounds keeps a stop in a debugger from passing for a long wait.
  constexpr uint64_t LeastRounds = 100;
  if (State != IdleOnShared || IdleRounds < LeastRounds ||
      Now - StateTime < (SharedHash ? DeadlockAfter : HashSharedAfter))
    return false;
  const uint64_t Hash = HashSharedMemory();
  if (SharedHash == Hash)
    return true;
  SharedHash = Hash;
  StateTime = Now;
  IdleRounds = EagerRounds;
  return false;
}

SpinWatch::Advice
SpinWatch::observe(Launch &L, Activity Current,
                   const std::function<uint64_t()> &HashSharedMemory) {
  setActivity(L, Current);
  if (State == Busy && ++BusyYields % BusyYieldsPerLook != 0)
    return Wait;

  const Clock::time_point Now = Clock::now();
  if (isDeadlocked(Now, HashSharedMemory))
    return Deadlock;
  if (const uint64_t Progress = L.progress(); Progress != SeenProgress) {
    SeenProgress = Progress;
    ProgressTime = Now;
  }
  const bool GridIsIdle = State != Busy && L.allBlocksAreIdle();
  const Clock::duration Stalled = Now - ProgressTime;
  if (Stalled > (GridIsIdle ? WidenWhenIdle : WidenWhenBusy))
    L.widen(SeenProgress);
  giveWay(L, Now);

  static std::atomic<bool> HasWarned = false;
  const bool IsLong =
      Stalled > WarnWhenBusy ||
      (GridIsIdle && std::min(Stalled, Now - StateTime) > WarnWhenIdle);
  return IsLong && !HasWarned.exchange(true) ? Warn : Wait;
}

} // namespace cudasan::cpu::simt
