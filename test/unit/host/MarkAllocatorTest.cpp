// The device memory that marks take, and when they give it back.

#include "runtime/host/uninit/MarkAllocator.h"
#include "test/unit/host/FakeBackend.h"

#include "gtest/gtest.h"

namespace cudasan::test {

constexpr uint64_t MiB = uint64_t(1) << 20;

namespace {
struct MarkMemory : testing::Test {
  FakeGpu Gpu;
  FakeContext Context{Gpu};
  MarkAllocator Allocator{Context};
};
} // namespace

TEST_F(MarkMemory, AClassWastesAtMostAnEighth) {
  for (uint64_t Size = 64; Size < 64 * MiB; Size += (Size / 2048 + 1) * 64) {
    EXPECT_GE(MarkAllocator::sizeClass(Size), Size);
    EXPECT_LE(MarkAllocator::sizeClass(Size), Size + Size / 8);
  }
}

TEST_F(MarkMemory, SmallBlocksShareAChunkWithoutOverlapping) {
  std::map<uint64_t, uint64_t> Ends;
  for (uint64_t Size = 64; Size < 8192; Size += 64) {
    const MarkBlock Block = Allocator.allocate(Size);
    ASSERT_TRUE(Ends.emplace(Block.Address, Block.Address + Size).second);
  }
  for (auto Next = std::next(Ends.begin()); Next != Ends.end(); ++Next)
    EXPECT_LE(std::prev(Next)->second, Next->first);
  EXPECT_EQ(Allocator.deviceBytes(), MarkAllocator::ChunkSize);
}

TEST_F(MarkMemory, AFreedBlockServesItsClassAgain) {
  for (const uint64_t Size : {uint64_t(4096), MiB}) {
    const MarkBlock Block = Allocator.allocate(Size);
    Allocator.release(Block);
    EXPECT_EQ(Allocator.allocate(Size - 64).Address, Block.Address);
  }
  EXPECT_TRUE(Gpu.Released.empty());
}

TEST_F(MarkMemory, EmptyChunksAndSurplusSparesGoBack) {
  std::vector<MarkBlock> Blocks;
  for (unsigned I = 0; I < 24; ++I)
    for (const uint64_t Size : {MarkAllocator::LargestCarved, MiB})
      Blocks.push_back(Allocator.allocate(Size));
  for (const MarkBlock &Block : Blocks)
    Allocator.release(Block);
  EXPECT_EQ(Allocator.deviceBytes(),
            MarkAllocator::ChunkSize + MarkAllocator::MostSpareBytes);
  EXPECT_TRUE(Allocator.releaseSpares());
  EXPECT_EQ(Allocator.deviceBytes(), 0U);
  EXPECT_EQ(Gpu.Released.size(), 24U + 3);
  EXPECT_FALSE(Allocator.releaseSpares());
}

TEST_F(MarkMemory, AFullDeviceGivesNoBlock) {
  Gpu.Memory.IsFull = true;
  EXPECT_EQ(Allocator.allocate(64).Address, 0U);
  EXPECT_EQ(Allocator.allocate(MiB).Address, 0U);
  EXPECT_EQ(Allocator.deviceBytes(), 0U);
}

} // namespace cudasan::test
