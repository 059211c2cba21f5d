// Decides when the threads of a block that wait at barriers and warp operations
// may go on. It runs nothing: it only queues the threads that it releases.
// Threads are named by rank. One OS thread uses it at a time.

#ifndef CUDASAN_CPU_SIMT_RENDEZVOUS_H
#define CUDASAN_CPU_SIMT_RENDEZVOUS_H

#include "runtime/abi/Cpu.h"

#include <array>
#include <string>

namespace cudasan::cpu::simt {

constexpr uint32_t MaxBlockThreads = 1024;
constexpr uint32_t BarrierCount = 16;

// First in, first out. A thread is in it at most once.
class RankQueue {
public:
  uint32_t size() const { return Tail - Head; }
  bool empty() const { return Head == Tail; }
  void clear() { Head = Tail; }
  void push(uint32_t Rank) { Ranks[Tail++ % MaxBlockThreads] = Rank; }
  uint32_t pop() { return Ranks[Head++ % MaxBlockThreads]; }

private:
  uint32_t Head = 0;
  uint32_t Tail = 0;
  std::array<uint16_t, MaxBlockThreads> Ranks;
};

class Rendezvous {
public:
  void reset(uint32_t ThreadCount);

  // After each of these three, the thread waits until it comes out of
  // released(), and then reads its result.
  void exchange(uint32_t Rank, uint32_t Mask, uint64_t Value, const char *Site);
  void converge(uint32_t Rank, const char *Site);
  void arrive(uint32_t Rank, uint32_t Id, uint32_t ThreadCount, bool Predicate,
              bool Waits, const char *Site);

  const abi::WarpValues *exchanged(uint32_t Rank) const {
    return Threads[Rank].Exchanged;
  }
  uint32_t convergedLanes(uint32_t Rank) const { return Threads[Rank].Mask; }
  abi::BarrierResult barrierResult(uint32_t Rank) const {
    return Threads[Rank].AtBarrier;
  }

  void exit(uint32_t Rank) {
    Warp &W = warpOf(Rank);
    W.Live &= ~laneBit(Rank);
    if (W.Waiting || !W.Live)
      afterExit(W);
  }
  // The thread lets others run, and stays runnable.
  void yield(uint32_t Rank) { settle(warpOf(Rank)); }

  RankQueue &released() { return Released; }
  bool allExited() const { return LiveWarps == 0; }

  // For when no thread can run. Releases a counted barrier that only lacks
  // warps that have exited, and returns whether there was one.
  bool releaseAbandonedBarrier();

  // Threads with equal descriptions wait for the same thing.
  std::string describeWait(uint32_t Rank) const;
  bool hasExited(uint32_t Rank) const {
    return !(Warps[Rank / abi::WarpSize].Live & laneBit(Rank));
  }

private:
  static constexpr uint32_t MaxWarps = MaxBlockThreads / abi::WarpSize;

  struct Thread {
    const char *Site;
    uint64_t Value;
    const abi::WarpValues *Exchanged;
    abi::BarrierResult AtBarrier;
    uint32_t Mask;
    uint32_t BarrierThreads;
    uint8_t BarrierId;
    bool Predicate;
    bool WaitsForBarrier;
  };

  // All but Index and Impatience are sets of lanes.
  struct Warp {
    uint32_t Index;
    uint32_t Live;
    uint32_t Waiting;
    uint32_t Exchanging;
    uint32_t Converging;
    // At a barrier that the warp as a whole has yet to reach.
    uint32_t Arriving;
    // How often lanes have stopped while others were converging.
    uint32_t Impatience;
  };

  // Lanes read their results at different times, so each may hold on to the
  // values of a different exchange.
  struct ExchangeBuffers {
    std::array<uint32_t, abi::WarpSize> Readers = {};
    std::array<abi::WarpValues, abi::WarpSize> Values;
  };

  struct Barrier {
    uint32_t ExpectedWarps;
    uint32_t ArrivedWarps;
    // A bit for each warp.
    uint32_t Present;
    abi::BarrierResult Result;
    RankQueue Waiters;
  };

  static uint32_t laneBit(uint32_t Rank) { return 1U << Rank % abi::WarpSize; }
  Warp &warpOf(uint32_t Rank) { return Warps[Rank / abi::WarpSize]; }
  Thread &threadOf(const Warp &W, uint32_t Lane) {
    return Threads[W.Index * abi::WarpSize + Lane];
  }

  void release(Warp &W, uint32_t Lanes);
  void tryExchange(Warp &W, uint32_t Mask);
  void releaseFirstSite(Warp &W);
  void settle(Warp &W);
  void tryArrive(Warp &W);
  void tryComplete(Barrier &B);
  void complete(Barrier &B);
  void afterExit(Warp &W);

  uint32_t WarpCount = 0;
  // A bit for each warp, and for each barrier that a warp has reached.
  uint32_t LiveWarps = 0;
  uint32_t OpenBarriers = 0;
  RankQueue Released;
  std::array<Warp, MaxWarps> Warps;
  std::array<Barrier, BarrierCount> Barriers = {};
  std::array<Thread, MaxBlockThreads> Threads;
  std::array<ExchangeBuffers, MaxWarps> Buffers;
};

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_RENDEZVOUS_H
