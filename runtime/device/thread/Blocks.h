// Gives each checked block its state while it runs.

#ifndef CUDASAN_DEVICE_THREAD_BLOCKS_H
#define CUDASAN_DEVICE_THREAD_BLOCKS_H

#include "runtime/device/thread/Knowledge.h"
#include "runtime/device/thread/Sample.h"

namespace cudasan::device {

constexpr uint32_t LaunchBits = 20;

inline uint32_t threadIndex() {
  return __nvvm_read_ptx_sreg_tid_x() +
         __nvvm_read_ptx_sreg_ntid_x() *
             (__nvvm_read_ptx_sreg_tid_y() +
              __nvvm_read_ptx_sreg_ntid_y() * __nvvm_read_ptx_sreg_tid_z());
}

// Returns a number for this launch. A graph's kernel has the same grid id at
// each replay, so a slot counts the blocks that have yet to start. From the
// top, it holds part of the grid id, the number, and that count.
inline uint32_t joinLaunch(uint32_t KernelHash) {
  constexpr uint32_t Probes = 8, TagShift = PendingBits + LaunchBits;
  constexpr uint64_t Pending = (1U << PendingBits) - 1;
  constexpr uint32_t LaunchMask = (1U << LaunchBits) - 1;
  CUDASAN_GLOBAL ThreadScratch &S = threadScratch();
  const uint64_t Tag = uint16_t(gridId());
  while (true) {
    CUDASAN_GLOBAL uint64_t *Free = nullptr;
    uint64_t WasThere = 0;
#pragma nounroll
    for (uint32_t I = 0; I < Probes; ++I) {
      CUDASAN_GLOBAL uint64_t &Slot =
          S.Launches[(gridId() * Probes + I) % ThreadScratch::LaunchSlots];
      const uint64_t Seen = loadFresh(Slot);
      if ((Seen & Pending) && Seen >> TagShift == Tag)
        return addTo(Slot, ~uint64_t(0)) >> PendingBits & LaunchMask;
      if (!(Seen & Pending) && !Free) {
        Free = &Slot;
        WasThere = Seen;
      }
    }
    const uint32_t Launch = addTo(S.LastLaunch, 1U) & LaunchMask;
    const uint64_t Round = nextRound(KernelHash);
    exchange(S.Rounds[Launch % ThreadScratch::KernelSlots], Round);
    __nvvm_membar_gl();
    // With no slot, the block counts as a launch of its own.
    if (!Free) {
      exchange(S.HasRefused, 1U);
      return Launch;
    }
    if (swapIf(*Free, WasThere,
               Tag << TagShift | uint64_t(Launch) << PendingBits |
                   (countCandidates() - 1)) == WasThere) {
      countRound(KernelHash, Round);
      return Launch;
    }
  }
}

inline uint64_t warpBits(uint32_t FirstWarp) {
  return ((uint64_t(1) << blockWarps()) - 1)
         << FirstWarp % ThreadScratch::ArenaWarps;
}

inline bool claimWarps(uint32_t &First) {
#pragma nounroll
  for (uint32_t I = 0; I < ThreadScratch::Arenas; ++I) {
    const uint32_t Arena =
        (__nvvm_read_ptx_sreg_smid() + I) % ThreadScratch::Arenas;
    CUDASAN_GLOBAL uint64_t &Used = threadScratch().UsedWarps[Arena];
    uint64_t Seen = loadFresh(Used);
    for (uint32_t At = 0; At + blockWarps() <= ThreadScratch::ArenaWarps;) {
      if (Seen & warpBits(At)) {
        At += blockWarps();
        continue;
      }
      const uint64_t Expected = Seen;
      Seen = swapIf(Used, Expected, Expected | warpBits(At));
      First = Arena * ThreadScratch::ArenaWarps + At;
      if (Seen == Expected)
        return true;
    }
  }
  return false;
}

// Shared memory may be full, so a block's threads find its state by a key.
constexpr uint32_t BlockProbes = 64;

inline uint64_t blockKey() {
  return uint64_t(gridId()) << 32 | (blockIndex() + 1);
}

inline CUDASAN_GLOBAL BlockState &blockSlot(uint32_t Probe) {
  const uint32_t Hash = (blockIndex() + gridId() * 40503U) * 0x9E3779B1U;
  return threadScratch()
      .Blocks[((Hash >> 16) + Probe) % ThreadScratch::BlockSlots];
}

inline CUDASAN_GLOBAL BlockState *claimBlock() {
#pragma nounroll
  for (uint32_t Probe = 0; Probe < BlockProbes; ++Probe) {
    const uint64_t Seen = swapIf(blockSlot(Probe).Key, 0ULL, blockKey());
    if (Seen == 0)
      return &blockSlot(Probe);
    if (Seen == blockKey())
      break;
  }
  return nullptr;
}

inline uint32_t sharedBytes() {
  uint32_t Bytes = 0;
  asm("mov.u32 %0, %%total_smem_size;" : "=r"(Bytes));
  return Bytes;
}

// For one thread of the block.
CUDASAN_COLD inline bool openBlock(uint32_t KernelHash) {
  CUDASAN_GLOBAL ThreadScratch &S = threadScratch();
  if (blockIndex() == 0)
    addTo(S.Counts.LaunchedBlocks, gridBlocks());
  const uint32_t Launch = joinLaunch(KernelHash);
  __nvvm_membar_cta();
  const uint64_t Round =
      loadFresh(S.Rounds[Launch % ThreadScratch::KernelSlots]);
  if (!isChosen(Round))
    return false;
  CUDASAN_GLOBAL BlockState *Block = claimBlock();
  uint32_t FirstWarp = 0;
  if (!Block || !claimWarps(FirstWarp)) {
    if (Block)
      exchange(Block->Key, 0ULL);
    if (checksAllBlocks(Round))
      exchange(S.HasRefused, 1U);
    __nvvm_membar_gl();
    return false;
  }
  const uint64_t Serial = addTo(S.Counts.CheckedBlocks, 1ULL);
  Block->SharedShift = addTo(S.SharedBytesSoFar, sharedBytes() & ~127ULL);
  Block->Serial = Serial;
  Block->FirstWarp = FirstWarp;
  Block->Launch = Launch;
  Block->Round = uint32_t(Round);
  Block->IsInWholeLaunch = checksAllBlocks(Round);
  storeWhole<true>(noteOf(Serial).Name,
                   BlockName{Serial, Launch, blockIndex()});
  // It also drops what this cache holds of the state's last use.
  __nvvm_membar_gl();
  return true;
}

inline void joinBlock(OwnState &T) {
  uint32_t Probe = 0;
  while (loadFresh(blockSlot(Probe).Key) != blockKey())
    ++Probe;
  T.Block = &blockSlot(Probe);
  T.Warp = &warpOf(T, threadIndex());
  T.SharedShift = T.Block->SharedShift;
  const uint32_t Behind = blockThreads() - threadIndex() + ownLane();
  T.Lanes = Behind < WarpSize ? (1U << Behind) - 1 : ~0U;

  T.InShared.Thread = T.InGlobal.Thread = threadIndex();
  T.InShared.Serial = T.InGlobal.Serial = T.Block->Serial;
  // Records from long ago, whose serials have come round again, do not match.
  T.InShared.Tag = T.Block->Serial / (SerialMask + 1) * 0x9E3779B1U;
  T.InGlobal.Tag = T.Block->Launch * 0x9E3779B1U;

  T.Start = startOf(T.Block->Serial);
  budgetLoops(T);

  // The warp's last owner may have been of this launch.
  CUDASAN_GLOBAL Knowledge &Has = T.Warp->Has;
#pragma nounroll
  for (uint32_t I = ownLane(); I < MostWarps; I += __builtin_popcount(T.Lanes))
    Has.Known.Others[I] = Has.Pending.Others[I] = Has.Relayed[I] = 0;
  T.Warp->NewsEpoch = T.Warp->Waiting = 0;
  T.Warp->Places[ownLane()] = nullptr;
  storeWhole(T.Warp->Waits[ownLane()], Wait{});
  storeWhole(T.Warp->Copies[ownLane()], CopyWait{});
}

// For the last thread of the block.
CUDASAN_COLD inline void closeBlock(CUDASAN_GLOBAL BlockState &Block) {
  const uint32_t FirstWarp = Block.FirstWarp;
  const uint32_t Bytes = loadFresh(Block.UsesTables)
                             ? __builtin_offsetof(BlockState, Finished)
                             : __builtin_offsetof(BlockState, Observed);
  if (loadFresh(Block.IsAbridged))
    addTo(threadScratch().Counts.AbridgedBlocks, 1ULL);
#pragma nounroll
  for (uint32_t I = 1; I < Bytes / sizeof(uint64_t); ++I)
    ((CUDASAN_GLOBAL uint64_t *)&Block)[I] = 0;
  __nvvm_membar_gl();
  clearBits(threadScratch().UsedWarps[FirstWarp / ThreadScratch::ArenaWarps],
            warpBits(FirstWarp));
  exchange(Block.Key, 0ULL);
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_THREAD_BLOCKS_H
