// The decoder of tensor maps, on what CUDA 13.0's driver encoded for an H200.

#include "runtime/common/TensorMap.h"
#include "runtime/host/calls/TensorMapProbes.h"

#include "gtest/gtest.h"

namespace cudasan::test {
namespace {

using abi::TensorMode;

constexpr uint64_t ProbedAddress = 0x7fdae3e00000;
// The first five probes of each mode.
constexpr TensorMapBits RecordedTiled[] = {
    {0xe3e00000, 0x7fda, 0, 0, 0, 0, 0, 0, 0x186a2, 0, 0, 0, 0, 0xf000000, 0,
     0},
    {0xe3e00010, 0x7fda, 0x90, 0xc352, 0, 0, 0, 0, 0x186a2, 0x12c, 0, 0, 0,
     0x1f000018, 0x4, 0},
    {0xe3e00020, 0x7fda, 0x120, 0xc352, 0x1000000, 0, 0, 0, 0x186a2, 0x12c,
     0x24, 0, 0, 0xf000098, 0x304, 0},
    {0xe3e00030, 0x7fda, 0x1b0, 0xc352, 0x1000000, 0x5, 0, 0x100, 0x186a2,
     0x12c, 0x24, 0xa, 0, 0x1f000098, 0x20304, 0},
    {0xe3e00040, 0x7fda, 0x240, 0xc352, 0x1000000, 0x5, 0x7, 0xd100, 0x186a2,
     0x12c, 0x24, 0xa, 0x7000004, 0xf001098, 0x1020304, 0},
};
constexpr TensorMapBits RecordedIm2col[] = {
    {0xe3e00000, 0x7fda, 0x21, 0xc352, 0x1000000, 0, 0, 0, 0x186a2, 0x12c, 0x24,
     0, 0, 0xf000098, 0x4fffd, 0x202},
    {0xe3e00010, 0x7fda, 0xb1, 0xc352, 0x1000000, 0x5, 0, 0x100, 0x186a2, 0x12c,
     0x24, 0xa, 0, 0x1f000098, 0xfa0402fd, 0x203},
    {0xe3e00020, 0x7fda, 0x141, 0xc352, 0x1000000, 0x5, 0x7, 0xd100, 0x186a2,
     0x12c, 0x24, 0xa, 0x7000004, 0xf001098, 0x6f447c5d, 0x204},
    {0xe3e00030, 0x7fda, 0x1a1, 0xc352, 0x1000000, 0, 0, 0, 0x186a2, 0x12c,
     0x24, 0, 0, 0x1f000098, 0x4fffd, 0x205},
    {0xe3e00040, 0x7fda, 0x231, 0xc352, 0x1000000, 0x5, 0, 0x100, 0x186a2,
     0x12c, 0x24, 0xa, 0, 0xf000098, 0xfa0402fd, 0x206},
};

// The offset and size of each.
using Rows = std::vector<std::pair<uint64_t, uint64_t>>;

Rows listRows(const TensorMap &Map, const abi::TensorCopy &Copy) {
  Rows All;
  Map.forEachRow(Copy, [&](TensorMap::Bytes Row) {
    All.emplace_back(Row.Begin - Map.address(), Row.Size);
  });
  return All;
}

TEST(TensorMapProbes, PassOnlyIfEveryFieldAgrees) {
  for (const TensorMode Mode : {TensorMode::Tiled, TensorMode::Im2col}) {
    const auto &Recorded =
        Mode == TensorMode::Tiled ? RecordedTiled : RecordedIm2col;
    const auto Probes = listTensorMapProbes(Mode, ProbedAddress);
    for (size_t I = 0; I < std::size(Recorded); ++I)
      EXPECT_TRUE(isDecodedAs(Recorded[I], Probes[I])) << I;
    // Of five dimensions. Only im2col uses the last word.
    const size_t Widest = Mode == TensorMode::Tiled ? 4 : 2;
    for (size_t Word = 0; Word < 15U + (Mode == TensorMode::Im2col); ++Word) {
      TensorMapBits Changed = Recorded[Widest];
      Changed[Word] ^= 16;
      EXPECT_FALSE(isDecodedAs(Changed, Probes[Widest])) << Word;
    }
  }
}

// It has 100003x301 halves, and a box of 32x5 that takes every fourth row.
TEST(TensorMap, ClipsABoxToTheDeclaredExtent) {
  const TensorMap Map(RecordedTiled[1].data());
  constexpr uint64_t Stride = 800032;
  EXPECT_EQ(Map.tileBytes(), 2U * 64);
  EXPECT_EQ(Map.declaredSize(), 300 * Stride + 200006);
  const abi::TensorCopy Inside = {{8, 1}, {}, 2, TensorMode::Tiled},
                        Before = {{-8, -1}, {}, 2, TensorMode::Tiled},
                        After = {{100000, 298}, {}, 2, TensorMode::Tiled},
                        Outside = {{0, 301}, {}, 2, TensorMode::Tiled};
  EXPECT_EQ(listRows(Map, Inside),
            Rows({{Stride + 16, 64}, {5 * Stride + 16, 64}}));
  EXPECT_EQ(listRows(Map, Before), Rows({{3 * Stride, 48}}));
  EXPECT_EQ(listRows(Map, After), Rows({{298 * Stride + 200000, 6}}));
  EXPECT_EQ(listRows(Map, Outside), Rows());
  EXPECT_EQ(Map.boxSpan(Inside).Begin, Map.address() + Stride + 16);
  EXPECT_EQ(Map.boxSpan(Inside).Size, 4 * Stride + 64);
  EXPECT_EQ(Map.boxSpan(Outside).Size, 0U);
}

TEST(TensorMap, TheDeclaredSizeSaturates) {
  EXPECT_EQ(TensorMap(RecordedTiled[4].data()).declaredSize(), UINT64_MAX);
}

// It has 37 images of 301 pixels. The filter's base goes from -3 to 304 in steps
// of 4, and a copy takes every third image.
TEST(TensorMap, Im2colGoesOnToTheNextImage) {
  const TensorMap Map(RecordedIm2col[0].data());
  constexpr uint64_t Pixel = 800032, Image = 1 << 28;
  const Rows All = listRows(Map, {{0, 297, 33}, {2}, 3, TensorMode::Im2col});
  ASSERT_EQ(All.size(), 1U + 75);
  EXPECT_EQ(All[0], Rows::value_type(33 * Image + 299 * Pixel, 16));
  EXPECT_EQ(All[1], Rows::value_type(36 * Image + 3 * Pixel, 16));
}

} // namespace
} // namespace cudasan::test
