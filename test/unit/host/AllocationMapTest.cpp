// The record of allocations, its quarantine, and the shadow that it asks for.

#include "runtime/host/memory/AllocationMap.h"

#include "test/unit/host/FakeStorage.h"

#include "gtest/gtest.h"

#include <random>

namespace cudasan::test {

using Slots = std::vector<uint64_t>;

constexpr CallRecord Free = {"cudaFree", nullptr};
constexpr uint64_t Slot = 1024;

namespace {
struct Allocations : testing::Test {
  void add(uint64_t Begin, uint64_t Size, uint64_t Footprint,
           uint64_t Owner = 1) {
    Map.add({Begin, Size, Footprint, MemoryKind::Device, Owner, {}, {}});
  }
  void addRegistered(uint64_t Begin, uint64_t Size) {
    Map.add({Begin, Size, Size, MemoryKind::Registered, 1, {}, {}});
  }
  void addFreed(uint64_t Index, uint64_t SlotCount = 1, uint64_t Owner = 1) {
    add(Base + Index * Slot, 100, SlotCount * Slot, Owner);
    Map.quarantine(Base + Index * Slot, Free);
  }
  Slots trimTo(uint64_t SlotCount, uint64_t Owner = 1) {
    Slots Evicted;
    for (const Allocation &A : Map.trimQuarantine(Owner, SlotCount * Slot))
      Evicted.push_back((A.Begin - Base) / Slot);
    return Evicted;
  }
  abi::ShadowEntry shadowAt(uint64_t Address) {
    Table.apply(Map.takeUpdates());
    return lookUp(Table.root(), Address);
  }

  AllocationMap Map;
  FakeStorage Storage;
  ShadowTable Table{Storage};
};
} // namespace

TEST(Footprint, EndsOnTheFirstGranuleAfterTheRedzone) {
  EXPECT_EQ(footprintFor(1, 256), 512U);
  EXPECT_EQ(footprintFor(256, 256), 512U);
  EXPECT_EQ(footprintFor(257, 256), 1024U);
  EXPECT_EQ(footprintFor(512, 16), 1024U);
}

TEST(Footprint, TheRedzoneGrowsWithTheSizeUpToALimit) {
  EXPECT_EQ(footprintFor(64 << 10, 256), 68U << 10);
  EXPECT_EQ(footprintFor(1 << 30, 256), (1U << 30) + (64 << 10));
  EXPECT_EQ(footprintFor(1 << 30, 1 << 20), (1U << 30) + (1 << 20));
  EXPECT_EQ(footprintFor((3 << 20) + 1, 256), (3U << 20) + (68 << 10));
}

TEST(Footprint, NeverWraps) {
  EXPECT_EQ(footprintFor(UINT64_MAX, 256), std::nullopt);
  EXPECT_EQ(footprintFor(UINT64_MAX - (64 << 10), 256), std::nullopt);
  EXPECT_EQ(footprintFor(UINT64_MAX - (1 << 20), 1 << 20), std::nullopt);
  EXPECT_GT(footprintFor(UINT64_MAX - (1 << 20), 256), UINT64_MAX - (1 << 20));
}

TEST_F(Allocations, TheRedzoneBelongsToItsAllocation) {
  add(Base, 100, 1024);
  ASSERT_TRUE(Map.find(Base + 1023));
  EXPECT_EQ(Map.find(Base + 1023)->Begin, Base);
  EXPECT_FALSE(Map.find(Base - 1));
  EXPECT_FALSE(Map.find(Base + 1024));
  EXPECT_EQ(shadowAt(Base + 1023), live(Base, 100));
  EXPECT_EQ(shadowAt(Base + 1024), Untracked);
  EXPECT_TRUE(Map.takeUpdates().empty());
}

TEST_F(Allocations, ANewAllocationEvictsWhatItOverlapsButNotWhatItTouches) {
  for (uint64_t I = 0; I < 5; ++I)
    add(Base + I * Slot, 100, Slot);
  add(Base + Slot + 512, 2000, 3 * Slot - 512);
  EXPECT_EQ(Map.all().size(), 3U);
  EXPECT_EQ(shadowAt(Base), live(Base, 100));
  EXPECT_EQ(shadowAt(Base + Slot), Untracked);
  EXPECT_EQ(shadowAt(Base + 3 * Slot), live(Base + Slot + 512, 2000));
  EXPECT_EQ(shadowAt(Base + 4 * Slot), live(Base + 4 * Slot, 100));
}

TEST_F(Allocations, AStaleAllocationLeavesTheQuarantine) {
  addFreed(0);
  addFreed(1);
  add(Base, 200, Slot);
  EXPECT_EQ(trimTo(1), Slots{});
  EXPECT_EQ(trimTo(0), Slots{1});
  EXPECT_EQ(shadowAt(Base), live(Base, 200));
}

TEST_F(Allocations, FreedMemoryIsMarkedUntilItIsReleased) {
  addFreed(0);
  EXPECT_EQ(shadowAt(Base), freed(Base, 100));
  EXPECT_FALSE(Map.findReleased(Base));

  EXPECT_EQ(trimTo(0), Slots{0});
  EXPECT_EQ(shadowAt(Base), Untracked);
  EXPECT_FALSE(Map.find(Base));
  ASSERT_TRUE(Map.findReleased(Base + 8));
  EXPECT_STREQ(Map.findReleased(Base + 8)->Freed.Name, "cudaFree");
}

TEST_F(Allocations, TheQuarantineEvictsInTheOrderOfFrees) {
  for (const uint64_t Index : {5, 2, 9, 0})
    addFreed(Index);
  EXPECT_EQ(trimTo(4), Slots{});
  // It goes well under the limit, so the next free evicts nothing.
  EXPECT_EQ(trimTo(3), (Slots{5, 2}));
  addFreed(7);
  EXPECT_EQ(trimTo(3), Slots{});
  EXPECT_EQ(trimTo(0), (Slots{7, 9, 0}));
}

TEST_F(Allocations, AnOversizedFreeDoesNotEmptyTheQuarantine) {
  addFreed(0);
  addFreed(1, 9);
  EXPECT_EQ(trimTo(8), Slots{1});
}

TEST_F(Allocations, TheNewestFreeStaysIfItFits) {
  addFreed(0);
  addFreed(1, 8);
  EXPECT_EQ(trimTo(8), Slots{0});
}

TEST_F(Allocations, TheQuarantineStaysWithinItsLimit) {
  constexpr uint64_t Limit = 16;
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (uint64_t I = 0; I < 500; ++I) {
    const uint64_t SlotCount = 1 + Random() % (Random() % 4 ? 3 : 20);
    addFreed(I * 32, SlotCount);
    trimTo(Limit);
    uint64_t Held = 0;
    for (const auto &[Begin, A] : Map.all())
      Held += A.Footprint;
    ASSERT_LE(Held, Limit * Slot);
    ASSERT_EQ(Map.find(Base + I * 32 * Slot) != nullptr, SlotCount <= Limit);
  }
}

TEST_F(Allocations, EachOwnerHasItsOwnQuarantine) {
  addFreed(0, 1, 1);
  addFreed(1, 1, 2);
  EXPECT_EQ(trimTo(1, 2), Slots{});
  EXPECT_EQ(trimTo(0, 2), Slots{1});
  EXPECT_EQ(shadowAt(Base), freed(Base, 100));
}

TEST_F(Allocations, RemembersTheLatestReleasesOnly) {
  add(Base, 100, Slot);
  Map.remove(Base);
  EXPECT_FALSE(Map.findReleased(Base));
  for (const uint64_t Size : {100, 200}) {
    add(Base, Size, Slot);
    Map.remove(Base, Free);
  }
  ASSERT_TRUE(Map.findReleased(Base));
  EXPECT_EQ(Map.findReleased(Base)->Size, 200U);

  for (int I = 0; I < 10000; ++I) {
    add(Base + Slot, 100, Slot);
    Map.remove(Base + Slot, Free);
  }
  EXPECT_FALSE(Map.findReleased(Base));
}

TEST_F(Allocations, RemovingAnOwnerSparesTheOthers) {
  addFreed(0, 1, 1);
  addFreed(1, 1, 2);
  add(Base + 2 * Slot, 100, Slot, 1);
  add(Base + 3 * Slot, 100, Slot, 2);
  Map.removeAllOf(1);
  EXPECT_EQ(Map.all().size(), 2U);
  EXPECT_EQ(shadowAt(Base), Untracked);
  EXPECT_EQ(shadowAt(Base + Slot), freed(Base + Slot, 100));
  EXPECT_EQ(shadowAt(Base + 2 * Slot), Untracked);
  EXPECT_EQ(shadowAt(Base + 3 * Slot), live(Base + 3 * Slot, 100));
  EXPECT_EQ(trimTo(0, 1), Slots{});
}

TEST_F(Allocations, RegistrationsThatTouchActAsOneArray) {
  for (const uint64_t Piece : {0, 2, 1})
    addRegistered(Base + Piece * 4096, 4096);
  EXPECT_EQ(shadowAt(Base), live(Base, 3 * 4096));
  EXPECT_EQ(shadowAt(Base + 2 * 4096), live(Base, 3 * 4096));

  Map.remove(Base + 4096);
  EXPECT_EQ(shadowAt(Base), live(Base, 4096));
  EXPECT_EQ(shadowAt(Base + 4096), Untracked);
  EXPECT_EQ(shadowAt(Base + 2 * 4096), live(Base + 2 * 4096, 4096));
}

TEST_F(Allocations, RegistrationsInOneGranuleShareItsEntry) {
  addRegistered(Base + 16, 100);
  addRegistered(Base + 200, 100);
  addRegistered(Base + 512, 100);
  EXPECT_EQ(shadowAt(Base + 16), live(Base + 16, 284));
  EXPECT_EQ(shadowAt(Base + 512), live(Base + 512, 100));

  Map.remove(Base + 16);
  EXPECT_EQ(shadowAt(Base + 200), live(Base + 200, 100));
}

// A device that is opened late must see what the first one sees.
TEST_F(Allocations, ASnapshotEqualsTheUpdatesSoFar) {
  constexpr uint64_t Span = 16 * 512;
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  FakeStorage LateStorage;
  ShadowTable Late(LateStorage);
  for (int Round = 0; Round < 1000; ++Round) {
    const uint64_t Address = Base + Random() % (Span / 64) * 64;
    if (const Allocation *Known = Map.find(Address); Known && Random() % 4)
      Map.remove(Known->Begin);
    else
      addRegistered(Address, (1 + Random() % 12) * 64);

    Late.apply({{Base, Base + 2 * Span, Untracked}});
    Late.apply(Map.snapshot());
    for (uint64_t Probe = Base; Probe < Base + 2 * Span; Probe += 64) {
      ASSERT_EQ(shadowAt(Probe), lookUp(Late.root(), Probe)) << Round;
      ASSERT_TRUE(!Map.find(Probe) || shadowAt(Probe).holds(Probe, 64))
          << Round;
    }
  }
}

// Allocations at any multiple of 16, among memory that the map does not know.
TEST_F(Allocations, GranulesThatAreSharedAdmitEveryLegalAccess) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 Random(1);
  struct Block {
    uint64_t Begin, Size;
    bool IsKnown;
  };
  std::vector<Block> Live;
  // One that starts on a granule is taken to own the rest of its last one.
  for (uint64_t Begin = Base + 16; Live.size() < 400;) {
    const uint64_t Size = Random() % 1500 + 1;
    const uint64_t Footprint = Random() % 4 ? *footprintFor(Size, 256) : Size;
    Live.push_back({Begin, Size, Random() % 3 != 0});
    if (Live.back().IsKnown)
      add(Begin, Size, Footprint);
    Begin += (Footprint + 15) / 16 * 16;
    Begin += Begin % abi::GranuleSize == 0 ? 16 : 0;
  }
  for (int Round = 0; Round < 4; ++Round) {
    for (const Block &B : Live)
      for (uint64_t At = B.Begin; At < B.Begin + B.Size; ++At) {
        const abi::ShadowEntry Entry = shadowAt(At);
        ASSERT_TRUE(Entry.holds(At, 1) || (!B.IsKnown && Entry == Untracked));
      }
    for (int Freed = 0; Freed < 80; ++Freed) {
      const auto Chosen = Live.begin() + ptrdiff_t(Random() % Live.size());
      if (Freed % 2)
        Map.quarantine(Chosen->Begin, Free);
      else
        Map.remove(Chosen->Begin);
      Live.erase(Chosen);
    }
  }
}

TEST_F(Allocations, AGranuleSharedWithARedzoneKeepsExactBounds) {
  const uint64_t First = Base + 256, Second = First + Slot;
  add(Second, 100, Slot);
  add(First, 600, Slot);
  EXPECT_EQ(shadowAt(Second), live(Second, 100));
  EXPECT_EQ(shadowAt(First + 600), live(First, 600));
  Map.quarantine(First, Free);
  EXPECT_EQ(shadowAt(Second), live(Second, 100));
  EXPECT_FALSE(shadowAt(First).holds(First, 1));
  Map.remove(First);
  EXPECT_TRUE(shadowAt(Second).holds(Second, 100));
  EXPECT_FALSE(shadowAt(Second).holds(Second, 101));
}

} // namespace cudasan::test
