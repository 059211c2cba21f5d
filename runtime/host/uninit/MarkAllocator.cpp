#include "runtime/host/uninit/MarkAllocator.h"

#include <algorithm>
#include <utility>

using namespace cudasan;

uint64_t MarkAllocator::sizeClass(uint64_t Size) {
  uint64_t Step = 64;
  while (Step * 16 < Size)
    Step *= 2;
  return (Size + Step - 1) / Step * Step;
}

uint64_t MarkAllocator::take(uint64_t Size) {
  const uint64_t Address = Memory.allocateOnDevice(Size);
  DeviceBytes += Address ? Size : 0;
  return Address;
}

void MarkAllocator::giveBack(MarkBlock Block) {
  Memory.releaseWithoutWaiting(Block.Address);
  Memory.finishWrites();
  DeviceBytes -= Block.Size;
}

std::map<uint64_t, size_t>::iterator MarkAllocator::chunkOf(uint64_t Address) {
  return std::prev(Chunks.upper_bound(Address));
}

void MarkAllocator::releaseChunk(uint64_t Chunk) {
  const auto IsInside = [Chunk](uint64_t A) { return A - Chunk < ChunkSize; };
  for (auto &[Size, Free] : FreeCarved)
    Free.erase(std::remove_if(Free.begin(), Free.end(), IsInside), Free.end());
  Chunks.erase(Chunk);
  if (Chunk == OpenChunk)
    OpenChunk = OpenRoom = 0;
  giveBack({Chunk, ChunkSize});
}

uint64_t MarkAllocator::carve(uint64_t Size) {
  if (std::vector<uint64_t> &Free = FreeCarved[Size]; !Free.empty()) {
    const uint64_t Address = Free.back();
    Free.pop_back();
    ++chunkOf(Address)->second;
    return Address;
  }
  if (OpenRoom < Size) {
    if (OpenChunk && Chunks[OpenChunk] == 0)
      releaseChunk(OpenChunk);
    const uint64_t Chunk = take(ChunkSize);
    if (!Chunk)
      return 0;
    OpenChunk = Chunk;
    OpenRoom = ChunkSize;
  }
  ++Chunks[OpenChunk];
  OpenRoom -= Size;
  return OpenChunk + OpenRoom;
}

MarkBlock MarkAllocator::allocate(uint64_t Size) {
  Size = sizeClass(Size);
  if (Size <= LargestCarved)
    return {carve(Size), Size};
  const auto Spare = std::find_if(Spares.begin(), Spares.end(),
                                  [Size](auto B) { return B.Size == Size; });
  if (Spare == Spares.end())
    return {take(Size), Size};
  const MarkBlock Block = *Spare;
  Spares.erase(Spare);
  SpareBytes -= Size;
  return Block;
}

void MarkAllocator::release(MarkBlock Block) {
  if (Block.Size <= LargestCarved) {
    FreeCarved[Block.Size].push_back(Block.Address);
    auto &[Chunk, Used] = *chunkOf(Block.Address);
    if (--Used == 0 && Chunk != OpenChunk)
      releaseChunk(Chunk);
    return;
  }
  if (Block.Size > MostSpareBytes)
    return giveBack(Block);
  Spares.push_back(Block);
  for (SpareBytes += Block.Size; SpareBytes > MostSpareBytes;
       Spares.erase(Spares.begin())) {
    SpareBytes -= Spares.front().Size;
    giveBack(Spares.front());
  }
}

bool MarkAllocator::releaseSpares() {
  const size_t Before = DeviceBytes;
  for (const MarkBlock &Block : std::exchange(Spares, {}))
    giveBack(Block);
  SpareBytes = 0;
  if (OpenChunk && Chunks[OpenChunk] == 0)
    releaseChunk(OpenChunk);
  return DeviceBytes != Before;
}
