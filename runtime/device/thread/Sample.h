// Chooses what to check: blocks of a launch, and iterations of their loops.
//
// A kernel's first launches are checked thoroughly. Each later one gets a small
// part, which moves on from launch to launch. Nothing here depends on timing.

#ifndef CUDASAN_DEVICE_THREAD_SAMPLE_H
#define CUDASAN_DEVICE_THREAD_SAMPLE_H

#include "runtime/device/thread/State.h"

namespace cudasan::device {

// Races between blocks are mostly between neighbours, so runs are sampled.
constexpr uint32_t RunBlocks = 4;
constexpr uint32_t PendingBits = 28;

// All blocks of a launch are candidates, up to either size.
constexpr uint32_t SmallLaunchBlocks = 256;
constexpr uint32_t ThoroughThreads = 1U << 18;
// A kernel's launches are thorough until they have had ThoroughThreads, or are
// this many.
constexpr uint32_t MostThoroughRounds = 16;
constexpr uint32_t SteadyThreads = 2048;
// The hooks that a thread runs in a loop before it starts to skip iterations,
// and then again after each period. The nth thorough launch has 1/n of them.
constexpr uint32_t ThoroughSteps = 4096, ThoroughPeriod = 1U << 16;
constexpr uint32_t SteadySteps = 128, SteadyPeriod = 1U << 15;

inline uint64_t gridBlocks() {
  return uint64_t(__nvvm_read_ptx_sreg_nctaid_x()) *
         (uint32_t(__nvvm_read_ptx_sreg_nctaid_y()) *
          uint32_t(__nvvm_read_ptx_sreg_nctaid_z()));
}

inline uint32_t blockIndex() {
  return __nvvm_read_ptx_sreg_ctaid_x() +
         uint32_t(__nvvm_read_ptx_sreg_nctaid_x()) *
             (__nvvm_read_ptx_sreg_ctaid_y() +
              uint32_t(__nvvm_read_ptx_sreg_nctaid_y()) *
                  __nvvm_read_ptx_sreg_ctaid_z());
}

inline uint32_t gridId() { return __nvvm_read_ptx_sreg_gridid(); }
inline uint32_t lastRun() { return uint32_t(gridBlocks() - 1) / RunBlocks; }
inline bool checksEverything() { return state().Threads.SamplePeriod == 1; }

// One run in this many is a candidate. So are the first and the last, since
// edges have code of their own.
inline uint32_t candidatePeriod() {
  return gridBlocks() <= SmallLaunchBlocks ||
                 gridBlocks() * blockThreads() <= ThoroughThreads
             ? 1
             : state().Threads.SamplePeriod;
}

inline uint32_t candidatePhase(uint32_t Period) {
  return (gridId() * 0x9E3779B1U >> 8) % Period;
}

// Every thread of every block asks, so this reads no memory that can change.
CUDASAN_INLINE inline bool isCandidate() {
  if (!state().Threads.Scratch || gridBlocks() >> PendingBits)
    return false;
  const uint32_t Run = blockIndex() / RunBlocks, Period = candidatePeriod();
  return Run == 0 || Run == lastRun() || Run % Period == candidatePhase(Period);
}

inline uint32_t countCandidates() {
  const uint32_t Period = candidatePeriod(), Phase = candidatePhase(Period);
  const uint32_t Last = lastRun();
  const uint32_t Before =
      Last / Period + (Phase < Last % Period) + (Phase != 0);
  return (Last ? Before * RunBlocks : 0) + (gridBlocks() - Last * RunBlocks);
}

// A kernel has a count for each size of block and magnitude of grid.
inline uint32_t keyOfKernel(uint32_t KernelHash) {
  return (KernelHash + blockThreads() * 64 + __builtin_clzll(gridBlocks())) *
         0x9E3779B1U;
}

inline CUDASAN_GLOBAL uint64_t &slotOfKernel(uint32_t KernelHash) {
  return threadScratch()
      .Kernels[(keyOfKernel(KernelHash) >> 16) % ThreadScratch::KernelSlots];
}

// From the top, a slot holds part of the key and of the last grid's size, and
// the count of launches.
inline uint64_t slotBitsOf(uint32_t KernelHash) {
  return uint64_t(uint16_t(keyOfKernel(KernelHash))) << 48 |
         uint64_t(uint16_t(gridBlocks())) << 32;
}

// Added to a round whose grid differs from the last one's.
constexpr uint64_t HasNewEdge = uint64_t(1) << 32;

inline uint64_t nextRound(uint32_t KernelHash) {
  const uint64_t Differences =
      loadFresh(slotOfKernel(KernelHash)) ^ slotBitsOf(KernelHash);
  if (Differences >> 48)
    return 0;
  return uint32_t(Differences) | (Differences >> 32 ? HasNewEdge : 0);
}

inline void countRound(uint32_t KernelHash, uint32_t Round) {
  exchange(slotOfKernel(KernelHash), slotBitsOf(KernelHash) | (Round + 1));
}

inline bool isThorough(uint32_t Round) {
  return checksEverything() || Round == 0 ||
         (Round < MostThoroughRounds &&
          gridBlocks() * blockThreads() <= ThoroughThreads / (Round + 1));
}

inline uint32_t steadyRuns() {
  return greatest(SteadyThreads / RunBlocks / blockThreads(), 1U);
}

inline bool checksAllBlocks(uint32_t Round) {
  return candidatePeriod() == 1 &&
         (isThorough(Round) || lastRun() < steadyRuns());
}

// For a candidate.
inline bool isChosen(uint64_t Round) {
  const uint32_t Run = blockIndex() / RunBlocks, Period = candidatePeriod();
  if (isThorough(Round) || (Run == lastRun() && (Round & HasNewEdge)))
    return true;
  const uint32_t Ranks = lastRun() / Period + 1;
  const uint32_t First = uint32_t(Round) * steadyRuns() % Ranks;
  return (Run / Period + Ranks - First) % Ranks < steadyRuns();
}

inline void budgetLoops(OwnState &T) {
  const uint32_t Round = T.Block->Round;
  T.LoopSteps = isThorough(Round) ? ThoroughSteps / (Round + 1) : SteadySteps;
  T.LoopMask = (isThorough(Round) ? ThoroughPeriod : SteadyPeriod) - 1;
  T.LoopPhase = -Round * T.LoopSteps;
  if (checksEverything())
    T.LoopMask = 0;
}

// A race between iterations needs two of them.
CUDASAN_INLINE inline bool recordsIteration(OwnState &T, uint32_t Done,
                                            uint32_t Weight) {
  const uint32_t Window = T.LoopSteps + 2 * Weight;
  if (Done < Window || ((Done + T.LoopPhase) & T.LoopMask) < Window)
    return true;
  T.HasSkipped = true;
  return false;
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_SAMPLE_H
