// The device memory that holds marks. It is not thread-safe.

#ifndef CUDASAN_HOST_UNINIT_MARKALLOCATOR_H
#define CUDASAN_HOST_UNINIT_MARKALLOCATOR_H

#include "runtime/common/Backend.h"

#include <map>

namespace cudasan {

struct MarkBlock {
  uint64_t Address = 0;
  uint64_t Size = 0;
};

class MarkAllocator {
public:
  static constexpr uint64_t ChunkSize = uint64_t(2) << 20;
  static constexpr uint64_t LargestCarved = ChunkSize / 8;
  static constexpr uint64_t MostSpareBytes = uint64_t(16) << 20;

  explicit MarkAllocator(BackendContext &Context) : Context(Context) {}

  // There are eight classes in each doubling.
  static uint64_t sizeClass(uint64_t Size);

  // Its contents are unknown. The address is 0 if the device has no room.
  MarkBlock allocate(uint64_t Size);
  // Nothing on the device may use the block any more.
  void release(MarkBlock Block);
  // Returns false if there was nothing to give back to CUDA.
  bool releaseSpares();

  size_t deviceBytes() const { return DeviceBytes; }

private:
  uint64_t take(uint64_t Size);
  void giveBack(MarkBlock Block);
  uint64_t carve(uint64_t Size);
  std::map<uint64_t, size_t>::iterator chunkOf(uint64_t Address);
  void releaseChunk(uint64_t Chunk);

  BackendContext &Context;
  size_t DeviceBytes = 0;
  // By address, the number of blocks in use.
  std::map<uint64_t, size_t> Chunks;
  uint64_t OpenChunk = 0;
  uint64_t OpenRoom = 0;
  // By size, the addresses of carved blocks that are free.
  std::map<uint64_t, std::vector<uint64_t>> FreeCarved;
  // Larger blocks, oldest first.
  std::vector<MarkBlock> Spares;
  uint64_t SpareBytes = 0;
};

} // namespace cudasan

#endif // CUDASAN_HOST_UNINIT_MARKALLOCATOR_H
