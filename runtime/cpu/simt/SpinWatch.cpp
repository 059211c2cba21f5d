// A block that is not idle may be computing with atomics, or spinning with a
// counter or a clock. It is treated like an idle one, but much later.

#include "runtime/cpu/simt/SpinWatch.h"

#include <thread>

namespace cudasan::cpu::simt {

using namespace std::chrono_literals;

constexpr uint32_t YieldsPerLook = 2048;
constexpr uint32_t IdleYieldsBeforeSleep = 64;

constexpr auto WidenWhenIdle = 5ms;
constexpr auto WidenWhenBusy = 1s;
// Longer than a thread that has failed a check waits for the host.
constexpr auto WarnWhenIdle = 10s;
constexpr auto WarnWhenBusy = 60s;

void SpinWatch::setIdle(Launch &L, bool Idle) {
  if (Idle == IsIdle)
    return;
  IsIdle = Idle;
  IdleYields = 0;
  L.addIdleBlocks(Idle ? 1 : -1);
  if (Idle)
    IdleTime = Clock::now();
}

void SpinWatch::reset(Launch &L) {
  setIdle(L, false);
  Yields = 0;
  SeenProgress = 0;
}

bool SpinWatch::observe(Launch &L, bool BlockIsIdle) {
  setIdle(L, BlockIsIdle);
  if (!IsIdle && ++Yields % YieldsPerLook != 0)
    return false;

  const Clock::time_point Now = Clock::now();
  if (const uint64_t Progress = L.progress(); Progress != SeenProgress) {
    SeenProgress = Progress;
    ProgressTime = Now;
  }
  const auto Stalled = Now - ProgressTime;
  if (IsIdle && ++IdleYields > IdleYieldsBeforeSleep)
    std::this_thread::sleep_for(
        std::min<Clock::duration>((Now - IdleTime) / 8, 2ms));
  else
    std::this_thread::yield();

  const bool GridIsIdle = IsIdle && L.allBlocksAreIdle();
  if (Stalled > (GridIsIdle ? WidenWhenIdle : WidenWhenBusy))
    L.widen(SeenProgress);

  static std::atomic<bool> HasWarned = false;
  const bool IsLong = GridIsIdle
                          ? std::min(Stalled, Now - IdleTime) > WarnWhenIdle
                          : Stalled > WarnWhenBusy;
  return IsLong && !HasWarned.exchange(true);
}

} // namespace cudasan::cpu::simt
