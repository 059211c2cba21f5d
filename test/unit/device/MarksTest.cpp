// How bytes are judged, and how the host's tasks change their marks.

#include "runtime/common/MarkTask.h"
#include "test/unit/host/FakeStorage.h"

#include "gtest/gtest.h"

#include <random>

namespace cudasan::test {

using abi::StoreWidth;
using Action = abi::MarkTask::Action;

namespace {
struct alignas(abi::GranuleSize) Buffer {
  static constexpr size_t Size = 1024;

  Buffer() {
    for (size_t I = 0; I < Size; ++I)
      Bytes[I] = uint8_t(abi::poisonAt(I));
  }
  uint64_t at(size_t Offset) const {
    return reinterpret_cast<uint64_t>(Bytes) + Offset;
  }

  uint8_t Bytes[Size];
  abi::MarksHeader Header = {};
  uint32_t Marks[Size / 32] = {};
};

struct Marks : testing::Test {
  Marks() {
    track(To, StoreWidth::Byte);
    track(From, StoreWidth::Byte);
  }

  void track(Buffer &B, StoreWidth G) {
    const auto Address = reinterpret_cast<uint64_t>(B.Marks);
    Table.apply(
        {{B.at(0), B.at(Buffer::Size), abi::marksEntry(Address, B.at(0), G)}});
  }
  bool isUnwritten(uint64_t Address, uint32_t Size = 1) const {
    return device::isUnwritten(Address, Size, device::Shape::Scalar,
                               device::findMarks(State, Address),
                               Scratch->HasPoisonData);
  }
  // A letter for each byte.
  std::string judge(size_t Offset, size_t Count) const {
    std::string Text;
    for (size_t I = 0; I < Count; ++I)
      Text += isUnwritten(To.at(Offset + I)) ? 'u' : 'w';
    return Text;
  }
  void run(Action What, size_t Offset, size_t Width, uint64_t Source = 0) {
    device::runTask(
        {State, What, {To.at(Offset), 0, 0}, {Source, 0, 0}, Width, 1, 1}, 0,
        1);
  }
  // Of the first Size bytes of To.
  void runOnAll(Action What, uint64_t Size, uint64_t Threads = 3) {
    const abi::MarkTask Task = {
        State, What, {To.at(0), Size, 0}, {uint64_t(&To.Header), 0, 0}, Size, 1,
        1,     7};
    for (uint64_t I = 0; I < Threads; ++I)
      device::runTask(Task, I, Threads);
  }
  bool isSaturated() const {
    return To.Header.State == abi::MarksHeader::Saturated;
  }
  bool scan(uint64_t Size = Buffer::Size) {
    for (const Action What : {Action::BeginScan, Action::Scan, Action::EndScan})
      runOnAll(What, Size);
    return isSaturated();
  }
  void copy(size_t Offset, size_t Source, size_t Width) {
    std::memcpy(To.Bytes + Offset, From.Bytes + Source, Width);
    run(Action::FollowCopy, Offset, Width, From.at(Source));
  }

  Buffer To, From;
  FakeStorage Storage;
  ShadowTable Table{Storage};
  const std::unique_ptr<abi::ContentsScratch> Scratch =
      std::make_unique<abi::ContentsScratch>();
  const abi::ContentsState State = {Table.root(), Scratch.get()};
};
} // namespace

TEST_F(Marks, OnlyUnmarkedPoisonInTrackedMemoryIsUnwritten) {
  To.Bytes[1] = 0;
  device::findMarks(State, To.at(2)).set(To.at(2), 1);
  EXPECT_EQ(judge(0, 4), "uwwu");
  EXPECT_FALSE(isUnwritten(To.at(0), 4));
  EXPECT_TRUE(isUnwritten(To.at(4), 4));
  const Buffer Other;
  EXPECT_FALSE(isUnwritten(Other.at(0), 4));
}

TEST_F(Marks, AWholeUnitMustMatch) {
  To.Bytes[0] = 0;
  track(To, StoreWidth::Half);
  EXPECT_EQ(judge(0, 8), "wwuuuuuu");
  Scratch->LeastStoreWidth = uint32_t(StoreWidth::Word);
  EXPECT_EQ(judge(0, 8), "wwwwuuuu");
}

TEST_F(Marks, AfterUnseenWritersAWordNeedsAWitnessInItsGranule) {
  track(To, StoreWidth::Unseen);
  std::memset(To.Bytes, 0, abi::GranuleSize);
  const auto Poison = [this](size_t Offset) {
    std::memcpy(To.Bytes + Offset, &abi::Poison, 4);
  };
  Poison(508);
  EXPECT_FALSE(isUnwritten(To.at(508), 4));
  Poison(504);
  EXPECT_TRUE(isUnwritten(To.at(508), 4));
  // A byte may be followed by padding, so it needs a run before it.
  for (const size_t Offset : {488, 492, 496, 500})
    Poison(Offset);
  EXPECT_EQ(judge(503, 9), "wuuuuuuuu");
  // A run elsewhere does not speak for a lone word, but another lone one does.
  Poison(16);
  EXPECT_FALSE(isUnwritten(To.at(16), 4));
  Poison(32);
  EXPECT_TRUE(isUnwritten(To.at(16), 4));
  Scratch->HasPoisonData = 1;
  EXPECT_FALSE(isUnwritten(To.at(508)));
}

TEST_F(Marks, ACopyOfThePatternIsData) {
  run(Action::FollowCopy, 3, 6);
  EXPECT_EQ(judge(0, 12), "uuuwwwwwwuuu");
  EXPECT_FALSE(Scratch->HasPoisonData);
  run(Action::FollowCopy, 8, 4);
  EXPECT_TRUE(Scratch->HasPoisonData);
}

TEST_F(Marks, BytesThatMatchInTurnAreNotPatternData) {
  for (size_t Byte = 0; Byte < 8; ++Byte) {
    std::memset(To.Bytes, 0, 8);
    To.Bytes[Byte] = uint8_t(abi::poisonAt(Byte));
    run(Action::FollowCopy, 0, 8);
  }
  EXPECT_EQ(To.Marks[0], 0xFFU);
  EXPECT_FALSE(Scratch->HasPoisonData);
}

TEST_F(Marks, ACopyCarriesUnwrittenBytesOverWrittenOnes) {
  run(Action::MarkWritten, 0, 16);
  device::findMarks(State, From.at(5)).set(From.at(5), 1);
  copy(4, 4, 9);
  EXPECT_EQ(judge(0, 16), "wwwwuwuuuuuuuwww");
}

TEST_F(Marks, PartOfAUnitNeverBecomesUnwritten) {
  // The word's other bytes may be data that matches by chance.
  track(To, StoreWidth::Word);
  copy(0, 0, 7);
  run(Action::MarkUnwritten, 9, 7);
  EXPECT_EQ(judge(0, 16), "uuuuwwwwwwwwuuuu");
}

TEST_F(Marks, MarkingUnwrittenPoisonsOnlyItsRange) {
  std::memset(To.Bytes, 0, 8);
  run(Action::MarkWritten, 0, 8);
  run(Action::MarkUnwritten, 1, 6);
  EXPECT_EQ(judge(0, 8), "wuuuuuuw");
  EXPECT_EQ(To.Bytes[0] | To.Bytes[7], 0);
}

TEST_F(Marks, ThreadsShareABoxAndLeaveItsGapsAlone) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (unsigned Round = 0; Round < 200; ++Round) {
    To = Buffer();
    const uint64_t Start = Random() % 8, Width = 1 + Random() % 13;
    const uint64_t Rows = 1 + Random() % 4, Layers = 1 + Random() % 3;
    const uint64_t RowPitch = Width + Random() % 6;
    const uint64_t LayerPitch = RowPitch * (Rows + Random() % 2);
    const abi::MarkTask Task = {State,
                                Action::FollowCopy,
                                {To.at(Start), RowPitch, LayerPitch},
                                {},
                                Width,
                                Rows,
                                Layers};
    for (uint64_t Threads = 1 + Random() % 7, I = 0; I < Threads; ++I)
      device::runTask(Task, I, Threads);

    std::string Expected(Buffer::Size, 'u');
    for (uint64_t Layer = 0; Layer < Layers; ++Layer)
      for (uint64_t Row = 0; Row < Rows; ++Row)
        Expected.replace(Start + Layer * LayerPitch + Row * RowPitch, Width,
                         Width, 'w');
    ASSERT_EQ(judge(0, Buffer::Size), Expected) << "round " << Round;
  }
}

TEST_F(Marks, AScanSucceedsJustIfNoByteIsUnwrittenAndHidesNone) {
  std::mt19937 Random(11); // NOLINT(bugprone-random-generator-seed)
  int Successes = 0;
  for (int Round = 0; Round < 600; ++Round) {
    To = Buffer();
    track(To, StoreWidth(1 << Round % 3));
    const uint64_t Size = 1 + Random() % 200;
    const uint64_t HoleBegin = Random() % (2 * Size);
    const uint64_t HoleEnd = HoleBegin + 1 + Random() % 6;
    for (uint64_t I = 0; I < Size; ++I)
      if (I < HoleBegin || I >= HoleEnd) {
        To.Bytes[I] = Random() % 3 ? Random() : To.Bytes[I];
        run(Action::FollowCopy, I, 1);
      }
    const std::string Before = judge(0, Size);
    Successes += scan(Size);
    ASSERT_EQ(isSaturated(), Before == std::string(Size, 'w')) << Round;
    ASSERT_EQ(judge(0, Size), Before) << Round;
  }
  EXPECT_GT(Successes, 200);
  EXPECT_LT(Successes, 500);
}

TEST_F(Marks, SaturatedMarksExcuseAnyByteUntilOneIsCleared) {
  std::memset(To.Bytes, 0, Buffer::Size);
  ASSERT_TRUE(scan());
  std::memcpy(To.Bytes, From.Bytes, 8);
  EXPECT_EQ(judge(0, 8), "wwwwwwww");
  copy(4, 0, 4);
  EXPECT_FALSE(isSaturated());
  EXPECT_EQ(judge(0, 8), "wwwwuuuu");
  EXPECT_FALSE(scan());
  std::memset(To.Bytes + 4, 0, 4);
  EXPECT_TRUE(scan());
}

TEST_F(Marks, AScanFailsIfAMarkIsClearedBehindIt) {
  std::memset(To.Bytes, 0, Buffer::Size);
  runOnAll(Action::BeginScan, Buffer::Size);
  runOnAll(Action::Scan, Buffer::Size);
  copy(4, 0, 4);
  runOnAll(Action::EndScan, Buffer::Size);
  EXPECT_FALSE(isSaturated());
}

TEST_F(Marks, DesaturatingKeepsOnlyTheMarksOfPoison) {
  std::memset(To.Bytes, 0, Buffer::Size);
  ASSERT_TRUE(scan());
  std::memcpy(To.Bytes, From.Bytes, 4);
  runOnAll(Action::Desaturate, Buffer::Size);
  std::memcpy(To.Bytes, From.Bytes, 8);
  EXPECT_EQ(judge(0, 8), "wwwwuuuu");
}

} // namespace cudasan::test
