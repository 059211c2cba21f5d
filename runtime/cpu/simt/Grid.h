// Runs one launch on the host's cores.

#ifndef CUDASAN_CPU_SIMT_GRID_H
#define CUDASAN_CPU_SIMT_GRID_H

#include "runtime/abi/Cpu.h"

#include <cstddef>

namespace cudasan::cpu {

// What running kernels need of their device. Any thread may call it.
class DeviceServices {
public:
  virtual ~DeviceServices() = default;

  virtual bool isReachable(uint64_t Address) = 0;
  // The device heap; returns null when it is full.
  virtual void *allocateFromHeap(size_t Size) = 0;
  virtual void freeToHeap(void *Pointer) = 0;
};

struct Grid {
  const abi::CpuKernel *Kernel;
  void *const *Arguments;
  abi::Index3 GridSize;
  abi::Index3 BlockSize;
  uint32_t DynamicSharedSize;
  // All blocks are kept alive at once.
  bool IsCooperative;
  // The device's cudaLimitStackSize.
  size_t StackLimit;
  // Blocks are dealt out to this many values of %smid.
  uint32_t Multiprocessors = 1;
};

// A GPU thread has up to 512 KiB of local memory, and host frames, at -O0 above
// all, are larger than a GPU's.
constexpr size_t stackSizeFor(size_t StackLimit) {
  return (1 << 20) + 16 * StackLimit;
}

enum class GridOutcome : uint8_t {
  Done,
  IllegalAddress,
  Trapped,
  AssertFailed
};

// Returns when the grid has ended. Several threads may call it at once, and
// their grids then make progress side by side.
GridOutcome runGrid(const Grid &G, DeviceServices &Device);

} // namespace cudasan::cpu

#endif // CUDASAN_CPU_SIMT_GRID_H
