// Looks after a block whose threads keep polling memory: lends the core to
// whatever they wait for, starts more blocks in case they wait for those, and
// says when the wait is too long. It belongs to the block's OS thread.

#ifndef CUDASAN_CPU_SIMT_SPINWATCH_H
#define CUDASAN_CPU_SIMT_SPINWATCH_H

#include "runtime/cpu/simt/Launch.h"

#include <functional>

namespace cudasan::cpu::simt {

class SpinWatch {
public:
  enum Activity {
    Busy,
    // Every thread waits, or goes round in circles.
    Idle,
    // The same, polling only what no other block nor the host can write.
    IdleOnShared
  };
  // Warn comes once in a process.
  enum Advice { Wait, Warn, Deadlock };

  // Called when polling threads have yielded.
  Advice observe(Launch &L, Activity Current,
                 const std::function<uint64_t()> &HashSharedMemory);

  // The block has ended.
  void reset(Launch &L);

private:
  void setActivity(Launch &L, Activity Current);
  void giveWay(const Launch &L, Clock::time_point Now);
  bool isDeadlocked(Clock::time_point Now,
                    const std::function<uint64_t()> &HashSharedMemory);

  Activity State = Busy;
  uint32_t BusyYields = 0;
  uint64_t IdleRounds = 0;
  uint64_t SeenProgress = 0;
  std::optional<uint64_t> SharedHash;
  // Since when each of these has been as it is.
  Clock::time_point StateTime;
  Clock::time_point ProgressTime;
  Clock::time_point RunningSince;
};

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_SPINWATCH_H
