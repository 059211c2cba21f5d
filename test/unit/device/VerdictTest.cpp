// The device's rules for an access that failed its fast check. Each rule has a
// bug that it must report and a correct program that it must let through.

#include "runtime/device/Verdict.h"

#include "gtest/gtest.h"

using namespace cudasan::abi;
using namespace cudasan::device;

// Three allocations of Size bytes, each with its redzone, then unknown memory.
constexpr int64_t Size = 400, Footprint = 1024;
constexpr int64_t First = 0x7f0000000000, Second = First + Footprint,
                  Freed = Second + Footprint, Unknown = Freed + Footprint;

// Device variables that lie side by side, and two shared arrays.
constexpr int64_t Scalar = 0x7e0000000000, Array = Scalar + 4,
                  NextArray = Array + 64, LastArray = NextArray + 64;
constexpr int64_t OnChip = 0x7d0000000000, Tile = OnChip + 1024,
                  OtherTile = OnChip + 2048, OnChipEnd = OnChip + 65536;
constexpr int64_t Stack = OnChip + 32768, Local = Stack + 1024;

constexpr ListedObject Objects[] = {
    {Scalar, Scalar + 4, nullptr},        {Array, Array + 64, nullptr},
    {NextArray, NextArray + 64, nullptr}, {LastArray, LastArray + 64, nullptr},
    {Tile, Tile + 128, nullptr},          {OtherTile, OtherTile + 128, nullptr},
    {Local, Local + 32, nullptr}};
constexpr ListedObject Ended = {Local + 64, -(Local + 96), nullptr};

constexpr uint64_t KnownObject = OriginIsObject | 0x1000;

namespace {
struct FakeMemory {
  bool ListsAllLocals = true;

  static ShadowEntry findEntry(int64_t Address) {
    if (Address < First || Address >= Unknown)
      return {};
    const int64_t Begin = Address / Footprint * Footprint;
    return Begin == Freed ? ShadowEntry::freed(Begin, Begin + Size)
                          : ShadowEntry::live(Begin, Begin + Size);
  }
  static const ListedObject *findObject(int64_t Address) {
    for (const ListedObject &Object : Objects)
      if (Object.Begin <= Address && Address < Object.End)
        return &Object;
    return nullptr;
  }
  static const ListedObject *findEndedLocal(int64_t Address) {
    return Ended.Begin <= Address && Address < -Ended.End ? &Ended : nullptr;
  }
  [[nodiscard]] bool listsAllLocals() const { return ListsAllLocals; }
  static bool isLocal(int64_t Address) {
    return Stack <= Address && Address < OnChipEnd;
  }
  static bool isOnChipOrLocal(int64_t Address) {
    return OnChip <= Address && Address < OnChipEnd;
  }
};
} // namespace

static Fault fault(uint64_t Origin, int64_t Address, uint64_t Bytes = 4) {
  const Suspect S = {Address, Bytes, Origin};
  return judge(S, FakeMemory()).Kind;
}

TEST(Verdict, AnExactBaseOverflowsIntoAllButALiveAllocation) {
  for (const int64_t Address : {First - 4, First + Size - 3, First + Size,
                                Second + Size - 3, Freed, Unknown, Tile})
    EXPECT_EQ(fault(First, Address), Fault::AllocationOverflow) << Address;
  EXPECT_EQ(fault(First, Second), Fault::Crossing);
  EXPECT_EQ(fault(First, First + 4, UINT64_MAX), Fault::AllocationOverflow);
}

// One bad access sends its whole group here, and cached bounds can be old.
TEST(Verdict, AnExactBaseMayStillBeInBounds) {
  EXPECT_EQ(fault(First, First, Size), Fault::None);
  EXPECT_EQ(fault(First, First + Size - 4), Fault::None);
}

TEST(Verdict, AnEndPointerMayStepBack) {
  EXPECT_EQ(fault(First + Size, First + Size - 4), Fault::None);
  EXPECT_EQ(fault(First + Size, First + Size), Fault::AllocationOverflow);
}

TEST(Verdict, ABiasedRootIsJudgedByTheAddressAlone) {
  // In unknown memory, a redzone, a live allocation and a freed one.
  for (const int64_t Root : {First - 4, Second - 4, First + 8, Freed + 8}) {
    EXPECT_EQ(fault(Root, Second), Fault::None) << Root;
    EXPECT_EQ(fault(Root, Second + Size - 2), Fault::AllocationOverflow);
    EXPECT_EQ(fault(Root, Freed), Fault::UseAfterFree);
    EXPECT_EQ(fault(Root, Unknown), Fault::Unmapped);
  }
}

TEST(Verdict, APointerDifferenceMayReachAnotherAllocation) {
  const uint64_t Origin = First | OriginIsRebased;
  EXPECT_EQ(fault(Origin, Second), Fault::None);
  EXPECT_EQ(fault(Origin, Tile), Fault::None);
  EXPECT_EQ(fault(Origin, Second + Size), Fault::AllocationOverflow);
  EXPECT_EQ(fault(Origin, Freed), Fault::UseAfterFree);
}

TEST(Verdict, FreedMemoryIncludesItsRedzone) {
  EXPECT_EQ(fault(Freed, Freed), Fault::UseAfterFree);
  EXPECT_EQ(fault(Freed, Freed + Size), Fault::UseAfterFree);
  EXPECT_EQ(fault(Freed, Unknown), Fault::Unmapped);
}

TEST(Verdict, UnknownMemoryMustBeProbedUnlessItIsOnChip) {
  EXPECT_EQ(fault(0, 8), Fault::Unmapped);
  EXPECT_EQ(fault(Unknown, Unknown), Fault::Unmapped);
  EXPECT_EQ(fault(OnChip, OnChip), Fault::None);
}

TEST(Verdict, ACompileTimeObjectOverflowsWhereverItLands) {
  for (const int64_t Address : {Tile + 128, OtherTile, First, Unknown})
    EXPECT_EQ(fault(KnownObject, Address), Fault::ObjectOverflow) << Address;
}

TEST(Verdict, APointerDifferenceMayLeaveACompileTimeObject) {
  const uint64_t Origin = KnownObject | OriginIsRebased;
  EXPECT_EQ(fault(Origin, OtherTile), Fault::None);
  EXPECT_EQ(fault(Origin, First), Fault::None);
  EXPECT_EQ(fault(Origin, Tile + 128), Fault::ObjectOverflow);
  EXPECT_EQ(fault(Origin, First + Size), Fault::AllocationOverflow);
}

TEST(Verdict, AnAccessMustEndInTheObjectInWhichItStarts) {
  for (const uint64_t Origin : {KnownObject | OriginIsRebased, OriginIsRebased})
    for (const int64_t Last : {Tile + 112, Local + 16}) {
      EXPECT_EQ(fault(Origin, Last, 16), Fault::None);
      EXPECT_EQ(fault(Origin, Last, 17), Fault::ObjectOverflow);
    }
}

TEST(Verdict, ALoadedPointerFindsItsObject) {
  EXPECT_EQ(fault(Tile, Tile + 124), Fault::None);
  const Suspect Straddling = {Tile + 126, 4, Tile + 8};
  const Verdict V = judge(Straddling, FakeMemory());
  EXPECT_EQ(V.Kind, Fault::ObjectOverflow);
  EXPECT_EQ(V.Object, FakeMemory::findObject(Tile));
}

TEST(Verdict, AnArraysStartMayBeTheEndPointerOfItsNeighbour) {
  EXPECT_EQ(fault(NextArray, NextArray - 4), Fault::None);
  EXPECT_EQ(fault(NextArray, NextArray - 2), Fault::ObjectOverflow);
  EXPECT_EQ(fault(NextArray, LastArray), Fault::ObjectOverflow);
  EXPECT_EQ(fault(LastArray, Array), Fault::ObjectOverflow);
}

TEST(Verdict, AOneBasedPointerMayStartInANeighbour) {
  EXPECT_EQ(fault(Array - 4, Array), Fault::None);
  EXPECT_EQ(fault(LastArray - 4, LastArray), Fault::None);
  EXPECT_EQ(fault(LastArray - 4, LastArray + 64), Fault::ObjectOverflow);
}

TEST(Verdict, ALocalAddressMustBeInALiveObject) {
  EXPECT_EQ(fault(Local + 32, Local + 28), Fault::None);
  EXPECT_EQ(fault(Local + 32, Local + 32), Fault::ObjectOverflow);
  EXPECT_EQ(fault(Ended.Begin, Ended.Begin), Fault::UseAfterScope);
  EXPECT_EQ(fault(Stack, Stack), Fault::UseAfterScope);
  const Suspect Unlisted = {Stack, 4, Stack};
  EXPECT_EQ(judge(Unlisted, FakeMemory{false}).Kind, Fault::None);
}
