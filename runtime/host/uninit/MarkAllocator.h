// The device memory that holds marks. It is not thread-safe.

#ifndef CUDASAN_HOST_UNINIT_MARKALLOCATOR_H
#define CUDASAN_HOST_UNINIT_MARKALLOCATOR_H

#include "runtime/host/memory/AllocationMarks.h"

#include <map>

namespace cudasan {

class MarkAllocator {
public:
  static constexpr uint64_t ChunkSize = uint64_t(2) << 20;
  static constexpr uint64_t LargestCarved = ChunkSize / 8;
  static constexpr uint64_t MostSpareBytes = uint64_t(16) << 20;

  explicit MarkAllocator(DeviceMemory &Memory) : Memory(Memory) {}

  // Rounds Size up. There are eight size classes between one power of two and
  // the next.
  static uint64_t sizeClass(uint64_t Size);

  // The block is not zeroed. The address is 0 if the device has no room.
  MarkBlock allocate(uint64_t Size);
  // Nothing on the device may use the block any more.
  void release(MarkBlock Block);
  // Returns false if there was nothing to give back to CUDA.
  bool releaseSpares();

  size_t deviceBytes() const { return DeviceBytes; }
  // Those of large blocks that are kept for reuse.
  size_t spareBytes() const { return SpareBytes; }

private:
  uint64_t take(uint64_t Size);
  void giveBack(MarkBlock Block);
  uint64_t carve(uint64_t Size);
  std::map<uint64_t, size_t>::iterator chunkOf(uint64_t Address);
  void releaseChunk(uint64_t Chunk);

  DeviceMemory &Memory;
  size_t DeviceBytes = 0;
  // For each chunk's address, the number of its blocks that are in use.
  std::map<uint64_t, size_t> Chunks;
  uint64_t OpenChunk = 0;
  uint64_t OpenRoom = 0;
  // By size, the addresses of carved blocks that are free.
  std::map<uint64_t, std::vector<uint64_t>> FreeCarved;
  // Free blocks that are too large to be carved from a chunk, oldest first.
  std::vector<MarkBlock> Spares;
  uint64_t SpareBytes = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_MARKALLOCATOR_H
