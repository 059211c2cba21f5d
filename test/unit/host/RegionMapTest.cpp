#include "runtime/host/pools/RegionMap.h"
#include "runtime/common/RegionViews.h"
#include "runtime/host/pools/SpanTree.h"
#include "test/unit/host/FakeStorage.h"

#include <deque>
#include <gtest/gtest.h>
#include <numeric>
#include <random>

namespace cudasan::test {

using abi::RegionSpan;

static uint32_t forbidByName(const std::vector<const PoolRegion *> &Around) {
  return Around.front()->Name.size();
}

// As a kernel finds it.
static RegionSpan spanAt(const View &V, int64_t Address) {
  return *device::findSpan(V->OnDevice.address(), Address);
}

namespace {
// Gets only the changes, as a device does.
struct Mirror {
  FakeStorage Memory;
  NodeStore Nodes{Memory};
  SpanTree Tree;

  explicit Mirror(RegionMap &Map) { Map.touch(0, RegionMap::AddressLimit); }

  View update(RegionMap &Map) {
    for (const auto &[Begin, End] : Map.takeChanges())
      Tree.replace(Begin, End, Map.spans(Begin, End, forbidByName));
    return Tree.publish(Nodes);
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

TEST(RegionMap, TheDevicesViewFollowsTheMap) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  RegionMap Map;
  Mirror Device(Map);
  for (int Step = 0; Step < 1500; ++Step) {
    if (Step % 300 == 0)
      Map.add({100, 500, RegionRole::Allocation});
    for (unsigned Count = Random() % 3; Count--;)
      changeAtRandom(Map, Random);
    const View Latest = Device.update(Map);
    ASSERT_FALSE(Device.Memory.HasUnfinishedWrites);
    for (int64_t Address = 90; Address < 510; ++Address) {
      const RegionSpan Span = spanAt(Latest, Address);
      const PoolRegion *Block = Map.findBlock(Address);
      ASSERT_EQ(Span.Entry.isFreed(), Block && Block->isFreed());
      ASSERT_EQ(Span.Entry.End != 0 && !Span.Entry.holds(Address, 1),
                Map.isUnallotted(Address));
      ASSERT_TRUE(!Block || uint64_t(Span.Entry.Begin) == Block->Begin);
      ASSERT_EQ(Span.Forbidden, Map.spanAt(Address, forbidByName).Forbidden);
      if (Block) {
        ASSERT_EQ(Latest->find(Address)->Contents->Block->Serial,
                  Block->Serial);
      }
    }
  }
}

TEST(RegionMap, AChangeSendsFewNodesInAnyOrder) {
  constexpr uint64_t Count = 2048, Spacing = 256;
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
    EXPECT_LT(Device.Memory.BytesWritten / sizeof(abi::RegionNode) / Count,
              64U);
  }
}

TEST(RegionMap, AViewStaysAsItWasWhileItsNeighboursAreRecycled) {
  RegionMap Map;
  Mirror Device(Map);
  Map.addHeap({1000, 100000, RegionRole::Heap});
  for (uint64_t Begin = 2000; Begin < 100000; Begin += 1000)
    Map.add({Begin, Begin + 1});
  std::deque<std::pair<View, int64_t>> Held;
  const size_t Rounds = 3 * abi::PageSize / sizeof(abi::RegionNode) / 4;
  for (size_t Round = 0; Round < Rounds; ++Round) {
    const int64_t End = int64_t(1001 + Round % 900);
    Map.add({1000, uint64_t(End)});
    if (View Latest = Device.update(Map); Round % 1000 == 0)
      Held.emplace_back(std::move(Latest), End);
  }
  for (const auto &[Old, End] : Held)
    EXPECT_EQ(spanAt(Old, 1000).Entry.End, End);
  EXPECT_GT(Device.Memory.BytesWritten, 2 * abi::PageSize);
  EXPECT_EQ(Device.Nodes.deviceBytes(), abi::PageSize);
}

TEST(RegionViews, AKernelMayUseWhatAnyRunningLaunchMay) {
  RegionMap Map;
  Mirror Device(Map);
  Map.addHeap({100, 200, RegionRole::Heap});
  Map.add({100, 110});
  const View Short = Device.update(Map);
  Map.add({100, 150});
  const View Long = Device.update(Map);

  abi::RegionViews Views = {};
  const auto RootOf = [](const View &V) {
    return reinterpret_cast<uint64_t>(V->OnDevice.address());
  };
  const auto End = [&] { return device::findAllowance(&Views, 100).End; };
  device::enterView(Views, RootOf(Short));
  EXPECT_EQ(End(), 110);
  device::enterView(Views, RootOf(Long));
  EXPECT_EQ(End(), 150);
  device::leaveView(Views, RootOf(Long));
  EXPECT_EQ(End(), 110);

  // With more views than slots, only the allocation's own bounds apply.
  for (uint32_t I = 0; I < abi::RegionViews::Slots; ++I)
    device::enterView(Views, RootOf(Short));
  EXPECT_EQ(End(), 0);
  for (uint32_t I = 0; I <= abi::RegionViews::Slots; ++I)
    device::leaveView(Views, RootOf(Short));
  device::enterView(Views, RootOf(Long));
  EXPECT_EQ(End(), 150);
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

} // namespace cudasan::test
