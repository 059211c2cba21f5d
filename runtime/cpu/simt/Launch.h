// What the OS threads that run one grid share. All members are thread-safe.

#ifndef CUDASAN_CPU_SIMT_LAUNCH_H
#define CUDASAN_CPU_SIMT_LAUNCH_H

#include "runtime/cpu/simt/Grid.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

namespace cudasan::cpu::simt {

using Clock = std::chrono::steady_clock;

class Launch : public std::enable_shared_from_this<Launch> {
public:
  Launch(const Grid &G, DeviceServices &Device);

  // Runs blocks on this thread and others, and returns when all have ended.
  GridOutcome run();

  const Grid &grid() const { return G; }
  DeviceServices &device() const { return Device; }
  uint64_t id() const { return Id; }
  uint32_t blockThreads() const {
    return G.BlockSize.X * G.BlockSize.Y * G.BlockSize.Z;
  }
  uint64_t workspaceAddress() const {
    return reinterpret_cast<uint64_t>(Workspace);
  }
  bool isInWorkspace(uint64_t Address) const {
    return Workspace && Address - workspaceAddress() < sizeof(*Workspace);
  }

  // In increasing order, so a block can wait for any that precedes it.
  std::optional<abi::Index3> takeBlock();
  // It changes whenever a block starts or ends.
  uint64_t progress() const {
    return NextBlock.load(std::memory_order_relaxed);
  }

  // Returns whether this is the grid's first failure.
  bool fail(GridOutcome Why);
  bool hasFailed() const {
    return Outcome.load(std::memory_order_relaxed) != GridOutcome::Done;
  }

  // Counts the blocks that do nothing but spin.
  void addIdleBlocks(int Count) { IdleBlocks += Count; }
  unsigned runningBlocks() const { return Workers; }
  bool allBlocksAreIdle() const { return IdleBlocks == Workers; }
  // A GPU runs many blocks at once, and the running ones may be waiting for
  // those. Starts more, unless the grid has moved on from SeenProgress.
  void widen(uint64_t SeenProgress);

  // What cooperative groups expect to find through %envreg1 and %envreg2.
  struct alignas(64) GridWorkspace {
    uint32_t Size;
    uint32_t Barrier;
  };

private:
  void addWorkers(uint64_t Count);
  void work();

  const Grid G;
  DeviceServices &Device;
  const uint64_t Id;
  const uint64_t BlockCount;
  GridWorkspace *Workspace = nullptr;
  std::atomic<GridOutcome> Outcome = GridOutcome::Done;
  alignas(64) std::atomic<uint64_t> NextBlock = 0;
  std::atomic<int> IdleBlocks = 0;
  // Those that were asked for and have not finished, started or not.
  std::atomic<int> Workers = 1;

  std::mutex Lock;
  std::condition_variable WorkerLeft;
  uint32_t StartedWorkers = 0;
  bool IsOver = false;
};

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_LAUNCH_H
