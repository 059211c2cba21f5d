#include "runtime/host/RegionMap.h"

#include <gtest/gtest.h>
#include <random>

using namespace cudasan;

static cudasan::abi::ShadowEntry
entryAt(const std::vector<cudasan::abi::RegionSpan> &Spans, int64_t Address) {
  cudasan::abi::ShadowEntry Entry = {};
  for (const cudasan::abi::RegionSpan &Each : Spans)
    if (Each.From <= Address)
      Entry = Each.Entry;
  return Entry;
}

TEST(RegionMap, TheDevicesTableAgreesWithTheMap) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (int Round = 0; Round < 200; ++Round) {
    RegionMap Map;
    for (int Step = 0; Step < 12; ++Step) {
      const uint64_t Begin = 100 + Random() % 100;
      if (Step % 4 == 0)
        Map.addHeap({Begin, Begin + 1 + Random() % 40, ""});
      else
        Map.add({Begin,
                 Begin + 1 + Random() % 10,
                 0,
                 "",
                 {},
                 {Step % 3 ? nullptr : "free"}});
    }
    const auto Spans = Map.spans([](const PoolRegion &) { return 0; });
    for (int64_t Address = 90; Address < 250; ++Address) {
      const cudasan::abi::ShadowEntry Entry = entryAt(Spans, Address);
      const PoolRegion *R = Map.find(Address);
      ASSERT_EQ(Entry.holds(Address, 1), R && !R->isFreed());
      ASSERT_EQ(Entry.isFreed(), R && R->isFreed());
      ASSERT_EQ(Entry.End != 0, R || Map.heapAt(Address));
    }
  }
}

TEST(RegionMap, AHeapStandsInForTheRegionThatHoldsIt) {
  RegionMap Map;
  Map.addHeap({100, 200, "outer"});
  Map.add({120, 160});
  const uint64_t Inner = Map.addHeap({120, 160, "inner"});
  EXPECT_TRUE(Map.add({120, 130}));
  EXPECT_EQ(Map.heapAt(125)->Name, "inner");
  EXPECT_EQ(Map.find(140), nullptr);
  Map.removeHeap(Inner);
  EXPECT_EQ(Map.find(140)->Begin, 120U);
}
