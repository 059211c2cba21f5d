// What a kernel reads from the table that the host writes.

#include "test/unit/host/FakeStorage.h"

#include "gtest/gtest.h"

#include <random>

using namespace cudasan;
using namespace cudasan::abi;
using namespace cudasan::test;

constexpr uint64_t RegionSize = uint64_t(1) << RegionShift;
constexpr uint64_t Terabyte = uint64_t(1) << 40;

static ShadowUpdate allocated(uint64_t Begin, uint64_t Size) {
  return {Begin, Begin + Size, live(Begin, Size)};
}

static ShadowUpdate cleared(uint64_t Begin, uint64_t Size) {
  return {Begin, Begin + Size, Untracked};
}

namespace {
struct Shadow : testing::Test {
  ShadowEntry at(uint64_t Address) const {
    return lookUp(Table.root(), Address);
  }

  FakeStorage Storage;
  ShadowTable Table{Storage};
};
using ShadowDeathTest = Shadow;
} // namespace

TEST(ShadowEntry, HoldsOnlyWholeAccesses) {
  const ShadowEntry Entry = live(Base, 100);
  EXPECT_TRUE(Entry.holds(Base, 100));
  EXPECT_TRUE(Entry.holds(Base + 96, 4));
  EXPECT_FALSE(Entry.holds(Base + 97, 4));
  EXPECT_FALSE(Entry.holds(Base - 1, 4));
  EXPECT_FALSE(Entry.holds(Base + 8, UINT64_MAX));
  EXPECT_FALSE(freed(Base, 100).holds(Base, 1));
  EXPECT_FALSE(Untracked.holds(0, 1));
}

TEST_F(Shadow, AnyAddressCanBeLookedUp) {
  for (const uint64_t Address : {uint64_t(0), Base, Base - 1, UINT64_MAX})
    EXPECT_EQ(at(Address), Untracked);
  EXPECT_FALSE(Storage.HasUnfinishedWrites);
}

TEST_F(Shadow, AnEntryCoversEveryGranuleThatItTouches) {
  const ShadowUpdate U = allocated(Base + 2 * GranuleSize - 1, 2);
  Table.apply({U});
  EXPECT_EQ(at(Base + GranuleSize - 1), Untracked);
  EXPECT_EQ(at(Base + GranuleSize), U.Entry);
  EXPECT_EQ(at(Base + 3 * GranuleSize - 1), U.Entry);
  EXPECT_EQ(at(Base + 3 * GranuleSize), Untracked);
  EXPECT_FALSE(Storage.HasUnfinishedWrites);
}

TEST_F(Shadow, AddressesTerabytesApartDoNotAlias) {
  Table.apply({allocated(Base, 512), allocated(Base - 64 * Terabyte, 512)});
  EXPECT_EQ(at(Base), live(Base, 512));
  EXPECT_EQ(at(Base - 64 * Terabyte), live(Base - 64 * Terabyte, 512));
  EXPECT_EQ(at(Base - Terabyte), Untracked);
  EXPECT_EQ(at(Base + RegionSize), Untracked);
}

TEST_F(Shadow, AnAllocationSpansPagesAndRegions) {
  const ShadowUpdate U = allocated(Base - PageSize - 1024, 3 * PageSize);
  Table.apply({U});
  for (const uint64_t Address : {U.Begin, Base - 1, Base, U.End - 1})
    EXPECT_EQ(at(Address), U.Entry);
  EXPECT_EQ(at(U.Begin - 1), Untracked);
  EXPECT_EQ(at(U.End), Untracked);
}

TEST_F(Shadow, SplittingAPageKeepsTheRestOfIt) {
  Table.apply({allocated(Base, PageSize)});
  Table.apply({allocated(Base + 512, 512)});
  EXPECT_EQ(at(Base), live(Base, PageSize));
  EXPECT_EQ(at(Base + 512), live(Base + 512, 512));
  EXPECT_EQ(at(Base + PageSize - 1), live(Base, PageSize));

  Table.apply({allocated(Base, 2 * PageSize)});
  EXPECT_EQ(at(Base + 512), live(Base, 2 * PageSize));
}

TEST_F(Shadow, AHugeAllocationNeedsNoGranules) {
  const size_t Before = Table.deviceBytes();
  Table.apply({allocated(Base, 16 * RegionSize)});
  EXPECT_EQ(at(Base + 9 * RegionSize + 12345), live(Base, 16 * RegionSize));
  EXPECT_EQ(Table.deviceBytes(), Before);
}

TEST_F(Shadow, WritesOnlyWhatChanged) {
  Table.apply({allocated(Base, 512)});
  Storage.BytesWritten = 0;
  Table.apply({allocated(Base + 512, 1024)});
  EXPECT_EQ(Storage.BytesWritten, 2 * sizeof(ShadowEntry));
}

TEST_F(Shadow, ReusesTheNodesOfEmptiedAndMergedPages) {
  const size_t Before = Table.deviceBytes();
  for (uint64_t I = 0; I < 200; ++I) {
    const uint64_t Page = Base + I * PageSize, Begin = Page + (I + 1) * 512;
    Table.apply({allocated(Begin, 512)});
    ASSERT_EQ(at(Begin - 512), Untracked) << "left by the node's last use";
    Table.apply({I % 2 ? cleared(Begin, 512) : allocated(Page, PageSize)});
  }
  EXPECT_EQ(Table.deviceBytes(), Before);
}

TEST_F(Shadow, KeepsAnEmptiedPageReadyForTheNextAllocation) {
  Table.apply({allocated(Base, 512)});
  Table.apply({cleared(Base, 512)});
  EXPECT_EQ(at(Base), Untracked);
  const size_t Before = Storage.BytesWritten;
  Table.apply({allocated(Base + 512, 512)});
  EXPECT_EQ(Storage.BytesWritten - Before, sizeof Untracked);

  // The page is in use again, so it must outlast the next that is emptied.
  Table.apply({allocated(Base + PageSize, 512), cleared(Base + PageSize, 512)});
  EXPECT_EQ(at(Base + 512), live(Base + 512, 512));
}

TEST_F(ShadowDeathTest, SaysWhenTheDeviceHasNoRoomToGrow) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::vector<ShadowUpdate> OnePerPage;
  for (uint64_t Page = Base; Page < Base + 100 * PageSize; Page += PageSize)
    OnePerPage.push_back(allocated(Page, 512));
  Storage.IsFull = true;
  EXPECT_EXIT(Table.apply(OnePerPage), testing::ExitedWithCode(1),
              "fatal: the device has no memory left for the shadow table");

  Storage.IsFull = false;
  Table.apply(OnePerPage);
  for (const ShadowUpdate &U : OnePerPage)
    EXPECT_EQ(at(U.Begin), U.Entry);
}

// Sorted addresses on and around the edges of granules, pages and regions.
static std::vector<uint64_t> edges() {
  std::vector<uint64_t> Edges;
  for (const uint64_t Region : {2 * RegionSize, Base - 64 * Terabyte, Base})
    for (const int64_t Page : {-2, -1, 0, 1})
      for (const int64_t Offset : {-1024, -1, 0, 512, 700, 1 << 20})
        Edges.push_back(Region + Page * PageSize + Offset);
  return Edges;
}

static ShadowUpdate randomUpdate(std::mt19937 &Random,
                                 const std::vector<uint64_t> &Edges) {
  const size_t PerRegion = Edges.size() / 3;
  const size_t First = Random() % 3 * PerRegion + Random() % (PerRegion - 1);
  const size_t Last =
      First + 1 + Random() % (PerRegion - 1 - First % PerRegion);
  const uint64_t Begin = Edges[First], Size = Edges[Last] - Begin;
  const ShadowEntry Entries[] = {live(Begin, Size), freed(Begin, Size),
                                 Untracked, Untracked};
  return {Begin, Begin + Size, Entries[Random() % 4]};
}

TEST_F(Shadow, AgreesWithAModelAfterEveryWrite) {
  const std::vector<uint64_t> Edges = edges();
  std::vector<ShadowEntry> Old(Edges.size()), New(Edges.size());
  // A running kernel may look at any of these moments.
  Storage.AfterWrite = [&] {
    for (size_t I = 0; I < Edges.size(); ++I)
      ASSERT_TRUE(at(Edges[I]) == Old[I] || at(Edges[I]) == New[I]) << Edges[I];
  };
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (int Round = 0; Round < 2000 && !HasFailure(); ++Round) {
    std::vector<ShadowUpdate> Batch(1 + Random() % 6);
    for (ShadowUpdate &U : Batch) {
      U = randomUpdate(Random, Edges);
      for (size_t I = 0; I < Edges.size(); ++I)
        if (U.Begin / GranuleSize <= Edges[I] / GranuleSize &&
            Edges[I] / GranuleSize <= (U.End - 1) / GranuleSize)
          New[I] = U.Entry;
    }
    Table.apply(Batch);
    for (size_t I = 0; I < Edges.size(); ++I)
      ASSERT_EQ(at(Edges[I]), New[I]) << Edges[I] << " in round " << Round;
    Old = New;
  }
}
