#include "runtime/host/pools/RegionMap.h"
#include "runtime/host/pools/SpanTable.h"

#include <gtest/gtest.h>
#include <numeric>
#include <random>

using namespace cudasan;
using cudasan::abi::RegionSpan;

static uint32_t forbidByName(const std::vector<const PoolRegion *> &Around) {
  return Around.front()->Name.size();
}

static RegionSpan spanAt(const std::vector<RegionSpan> &Spans,
                         int64_t Address) {
  return *std::prev(
      std::partition_point(Spans.begin(), Spans.end(), [=](const auto &Each) {
        return Each.From <= Address;
      }));
}

namespace {
// Gets only the changes, as a device does.
struct Mirror {
  RegionMap Regions;
  SpanTable Table;
  std::vector<RegionSpan> OnDevice;
  size_t SlotsWritten = 0;

  explicit Mirror(RegionMap &Map) { Map.touch(0, RegionMap::AddressLimit); }

  void update(RegionMap &Map) {
    for (const auto &[Begin, End] : Map.takeChanges()) {
      Regions.copy(Map, Begin, End);
      Table.replace(Map.spans(Begin, End, forbidByName));
    }
    OnDevice.resize(Table.slots().size());
    for (const auto &[First, Last] : Table.takeChanges()) {
      std::copy_n(&Table.slots()[First], Last - First, &OnDevice[First]);
      SlotsWritten += Last - First;
    }
  }
};
} // namespace

static void changeAtRandom(RegionMap &Map, std::mt19937 &Random) {
  const uint64_t Begin = 100 + Random() % 300;
  PoolRegion R = {Begin, Begin + 1 + Random() % 10, RegionRole::Block,
                  std::string(Random() % 3, 'x')};
  const unsigned Choice = Random() % 16;
  if (Choice < 2) {
    R.End += Random() % 60;
    R.Role = Choice ? RegionRole::Heap : RegionRole::Layout;
    Map.addHeap(R);
  } else if (Choice < 4) {
    if (const PoolRegion *Heap = Map.findInnermost(Begin, RegionRole::Heap))
      Map.removeHeap(*Heap);
  } else if (Choice == 4) {
    R.Role = RegionRole::Annotation;
    Map.add(R);
  } else if (Choice < 7) {
    if (const PoolRegion *Old = Map.findStartingAt(Begin))
      Map.remove(*Old);
  } else {
    R.Freed.Name = Choice % 3 ? nullptr : "free";
    Map.add(R);
  }
}

static uint64_t serialOf(const PoolRegion *R) { return R ? R->Serial : 0; }

TEST(RegionMap, TheDevicesTableFollowsTheMap) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  RegionMap Map;
  Mirror Device(Map);
  for (int Step = 0; Step < 1500; ++Step) {
    if (Step % 300 == 0)
      Map.add({100, 500, RegionRole::Allocation});
    for (unsigned Count = Random() % 3; Count--;)
      changeAtRandom(Map, Random);
    Device.update(Map);
    const auto Whole = Map.spans(0, RegionMap::AddressLimit, forbidByName);
    for (int64_t Address = 90; Address < 510; ++Address) {
      const RegionSpan Span = spanAt(Device.OnDevice, Address);
      const PoolRegion *Block = Map.findBlock(Address);
      ASSERT_EQ(Span.Entry.isFreed(), Block && Block->isFreed());
      ASSERT_EQ(Span.Entry.End != 0 && !Span.Entry.holds(Address, 1),
                Map.isUnallotted(Address));
      ASSERT_TRUE(!Block || uint64_t(Span.Entry.Begin) == Block->Begin);
      ASSERT_EQ(Span.Forbidden, spanAt(Whole, Address).Forbidden);
      ASSERT_EQ(serialOf(Device.Regions.findNearestBlock(Address)),
                serialOf(Map.findNearestBlock(Address)));
    }
  }
}

TEST(RegionMap, AChangeRewritesLittleOfTheTableInAnyOrder) {
  constexpr uint64_t Count = 8192, Spacing = 256;
  std::vector<uint64_t> Rising(Count);
  std::iota(Rising.begin(), Rising.end(), 1);
  std::vector<uint64_t> Shuffled = Rising;
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::shuffle(Shuffled.begin(), Shuffled.end(), std::mt19937(1));
  for (const auto &Order :
       {Rising, Shuffled, std::vector(Rising.rbegin(), Rising.rend())}) {
    RegionMap Map;
    Mirror Device(Map);
    Map.addHeap({Spacing, (Count + 1) * Spacing, RegionRole::Heap});
    for (const uint64_t Place : Order) {
      Map.add({Place * Spacing, Place * Spacing + 100});
      Device.update(Map);
    }
    // A table without spare slots would need Count for each, on average.
    EXPECT_LT(Device.SlotsWritten / Count, Count / 16);
    EXPECT_LE(Device.OnDevice.size(), 8 * (2 * Count + 4));
  }
}

TEST(RegionMap, AHeapStandsInForTheBlockThatHoldsIt) {
  RegionMap Map;
  const uint64_t Outer = Map.addHeap({100, 200, RegionRole::Heap, "outer"});
  Map.add({100, 160});
  const uint64_t Inner = Map.addHeap({100, 150, RegionRole::Heap, "inner"});
  EXPECT_EQ(Outer, 100U);
  EXPECT_EQ(Map.findHeap(Inner)->Name, "inner");
  EXPECT_TRUE(Map.isUnallotted(140));
  EXPECT_FALSE(Map.isUnallotted(155));
  Map.removeHeap(*Map.findHeap(Inner));
  EXPECT_EQ(Map.findBlock(140)->End, 160U);
}
