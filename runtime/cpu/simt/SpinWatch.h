// Looks after a block whose threads keep polling memory: lends the core to
// whatever they wait for, starts more blocks in case they wait for those, and
// warns if the wait is long. It belongs to the OS thread that runs the block.

#ifndef CUDASAN_CPU_SIMT_SPINWATCH_H
#define CUDASAN_CPU_SIMT_SPINWATCH_H

#include "runtime/cpu/simt/Launch.h"

namespace cudasan::cpu::simt {

class SpinWatch {
public:
  // The block has ended.
  void reset(Launch &L);

  // Called whenever a polling thread yields. The block is idle if all its
  // threads wait or go round in circles. Returns whether to warn the user,
  // which it does once in a process.
  bool observe(Launch &L, bool BlockIsIdle);

private:
  void setIdle(Launch &L, bool Idle);

  bool IsIdle = false;
  uint32_t Yields = 0;
  uint32_t IdleYields = 0;
  uint64_t SeenProgress = 0;
  Clock::time_point ProgressTime;
  Clock::time_point IdleTime;
};

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_SPINWATCH_H
