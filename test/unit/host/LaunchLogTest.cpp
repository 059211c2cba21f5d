// Matching a failing thread to the place that launched it.

#include "runtime/host/device/LaunchLog.h"

#include "gtest/gtest.h"

namespace cudasan::test {

using Places = std::vector<StackTrace>;

constexpr LaunchShape Shape = {{2, 1, 1}, {32, 1, 1}};

// The log compares traces by address and never reads them.
static StackTrace place(size_t Number) {
  static const CapturedStack Traces[8];
  return &Traces[Number];
}

TEST(LaunchDigest, WeighsTheLowWordsOfWordSizedArguments) {
  uint64_t Pointer = 0x7f00'0000'1000;
  uint32_t Count = 33;
  char Flag = 1, Struct[24] = {1};
  void *Arguments[] = {&Pointer, &Flag, Struct, &Count};
  EXPECT_EQ(digestArguments({8, 1, 24, 4}, Arguments),
            0x1000 * abi::digestWeight(0) + 33 * abi::digestWeight(3));
}

TEST(LaunchDigest, TellsSwappedBuffersApart) {
  uint64_t Ping = 0x7f00'0000'0000, Pong = 0x7f00'0020'0000;
  void *Forward[] = {&Ping, &Pong}, *Back[] = {&Pong, &Ping};
  EXPECT_NE(digestArguments({8, 8}, Forward), digestArguments({8, 8}, Back));
}

TEST(LaunchDigest, ReadsOnlyTheLeadingArguments) {
  uint32_t Zero = 0, One = 1;
  std::vector<void *> Arguments(abi::DigestedParameters, &Zero);
  Arguments.back() = &One;
  Arguments.push_back(&One);
  const std::vector<size_t> Sizes(Arguments.size(), 4);
  EXPECT_EQ(digestArguments(Sizes, Arguments.data()),
            abi::digestWeight(abi::DigestedParameters - 1));
  EXPECT_EQ(digestArguments(Sizes, nullptr), 0U);
}

TEST(LaunchLog, TheKernelAndTheShapeMustMatch) {
  LaunchLog Log;
  Log.add("other", Shape, 7, place(0));
  Log.add("fill", {{3, 1, 1}, Shape.BlockSize}, 7, place(1));
  Log.add("fill", {Shape.GridSize, {32, 1, 2}}, 7, place(2));
  EXPECT_EQ(Log.findPlaces("fill", Shape, 7), Places{});
  EXPECT_EQ(Log.findPlaces("unknown", Shape, 7), Places{});
  Log.add("fill", Shape, 7, place(3));
  EXPECT_EQ(Log.findPlaces("fill", Shape, 7), Places{place(3)});
}

TEST(LaunchLog, TheDigestChoosesIfItCan) {
  LaunchLog Log;
  Log.add("fill", Shape, 7, place(0));
  Log.add("fill", Shape, 8, place(1));
  EXPECT_EQ(Log.findPlaces("fill", Shape, 7), Places{place(0)});
  EXPECT_EQ(Log.findPlaces("fill", Shape, 8), Places{place(1)});
  EXPECT_EQ(Log.findPlaces("fill", Shape, 9), (Places{place(0), place(1)}));
  EXPECT_EQ(Log.findPlaces("fill", Shape, std::nullopt),
            (Places{place(0), place(1)}));
}

TEST(LaunchLog, PrefersLaunchesThatMayStillRun) {
  LaunchLog Log;
  Log.add("fill", Shape, 7, place(0));
  Log.markFinished(Log.count());
  Log.add("fill", Shape, 7, place(1));
  // A slower thread may bring older news.
  Log.markFinished(0);
  EXPECT_EQ(Log.findPlaces("fill", Shape, 7), Places{place(1)});
}

TEST(LaunchLog, AFinishedLaunchCanFailAgainInAGraph) {
  LaunchLog Log;
  Log.add("fill", Shape, 7, place(0));
  Log.markFinished(Log.count());
  Log.add("fill", Shape, 8, place(1));
  EXPECT_EQ(Log.findPlaces("fill", Shape, 7), Places{place(0)});
}

TEST(LaunchLog, NamesAFewDistinctPlacesOldestFirst) {
  LaunchLog Log;
  for (const size_t Number : {4, 4, 2, 4, 3, 1})
    Log.add("fill", Shape, 7, place(Number));
  EXPECT_EQ(Log.findPlaces("fill", Shape, 7),
            (Places{place(4), place(2), place(3)}));
}

TEST(LaunchLog, ABusyKernelPushesOutOnlyItsOwnLaunches) {
  LaunchLog Log;
  Log.add("rare", Shape, 7, place(0));
  Log.add("busy", Shape, 7, place(1));
  for (int I = 0; I < 10000; ++I)
    Log.add("busy", Shape, 7, place(2));
  EXPECT_EQ(Log.findPlaces("rare", Shape, 7), Places{place(0)});
  EXPECT_EQ(Log.findPlaces("busy", Shape, 7), Places{place(2)});
}

} // namespace cudasan::test
