// Which memory cuda-uninit tracks, and how its marks follow the program's calls.

#include "runtime/host/core/Sanitizer.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/uninit/UnwrittenBytes.h"
#include "test/unit/host/FakeBackend.h"

#include "gtest/gtest.h"

#include <set>

namespace cudasan::test {

using abi::StoreWidth;

namespace {
struct Tracking : testing::Test {
  static constexpr uint64_t Size = 400, Footprint = 1024;

  Tracking() {
    Gpu.Serial = 1;
    Gpu.Room = {4, 0};
    CurrentGpu = &Gpu;
    S.Uninit.enable();
    Info.StateAddress = 1;
    Info.Stores = {{StoreWidth::Byte}, /*StoresPointers=*/false};
  }
  ~Tracking() override { const_cast<Options &>(options()) = Options(); }

  Allocation describe(size_t Index, MemoryKind Kind, uint64_t Bytes = Size) {
    return {at(Index), Bytes, Footprint, Kind, 0, {"cudaMalloc", nullptr}, {}};
  }
  void allocate(size_t Index, MemoryKind Kind = MemoryKind::Device) {
    S.Memory.add(describe(Index, Kind));
  }
  uint64_t at(size_t Index) const {
    return reinterpret_cast<uint64_t>(Memory[Index]);
  }
  Device &device() { return *S.Registry.currentDevice(); }
  // As the device sees it.
  device::Marks marksOf(size_t Index) {
    device().shadow().flush();
    return device::findMarks(MarkStore::of(device())->state(), at(Index));
  }
  bool isInTable(size_t Index) {
    return device::findMarks(MarkStore::of(device())->state(), at(Index)).Word;
  }
  uint64_t unwritten(size_t Index) {
    const Allocation A = *S.Registry.find(at(Index));
    return findUnwrittenBytes(device(), A, A.Begin, A.end())->Count;
  }
  void beginLaunch(const KernelInfo *Kernel, void *const *Arguments = nullptr) {
    const LaunchRequest Request = {{}, {}, Arguments};
    S.Uninit.beforeLaunch({Request, nullptr, Kernel, nullptr});
  }
  void endLaunch() {
    const LaunchRequest Request = {{}, {}, nullptr};
    S.Uninit.afterLaunch({Request, nullptr, &Info, nullptr}, cudaSuccess);
  }
  void launchWith(uint64_t Pointer, StoreWidth G) {
    Info.ParameterSizes = {sizeof Pointer};
    Info.ParameterStores = {{G}};
    void *Arguments[] = {&Pointer};
    beginLaunch(&Info, Arguments);
  }
  void copyFromHost(uint32_t Word, cudaStream_t In) {
    std::memcpy(Memory[0] + 4, &Word, 4);
    S.Uninit.follow({{Memory[0] + 4, 4}, {&Word, 4}}, In, false);
  }

  alignas(abi::GranuleSize) uint8_t Memory[2][Footprint] = {};
  FakeGpu Gpu;
  Sanitizer S{std::make_unique<FakeBackend>()};
  KernelInfo Info;
  cudaStream_t Stream = cudaStreamLegacy, OtherStream = cudaStreamPerThread;
};
} // namespace

TEST_F(Tracking, MemoryIsUnwrittenFromItsAllocationToItsFree) {
  allocate(0);
  allocate(1, MemoryKind::Pinned);
  EXPECT_EQ(unwritten(0), Size);
  EXPECT_EQ(unwritten(1), Size);
  EXPECT_EQ(marksOf(0).StoreWidth, StoreWidth::Byte);
  EXPECT_EQ(marksOf(1).StoreWidth, StoreWidth::Unseen);
  S.Memory.deallocate(at(0), MemoryKind::Device, "cudaFree", Succeed);
  EXPECT_EQ(marksOf(0).Word, nullptr);
}

TEST_F(Tracking, AKernelThatIsAlreadyRunningFindsNewMarks) {
  beginLaunch(&Info);
  // This may be another thread, which does not wait for the launch.
  S.Sync.synchronizeDevice(Succeed);
  allocate(0);
  EXPECT_TRUE(isInTable(0));
  endLaunch();
  allocate(1);
  EXPECT_TRUE(isInTable(1));
}

TEST_F(Tracking, AnIdleDeviceGetsThePoisonAtOnceAndTheTableLater) {
  device();
  beginLaunch(&Info);
  endLaunch();
  S.Sync.synchronizeDevice(Succeed);
  allocate(0);
  EXPECT_FALSE(Gpu.Memory.HasUnfinishedWrites);
  EXPECT_FALSE(isInTable(0));
  S.Kernels.launchGraph(nullptr, Stream, Succeed);
  EXPECT_TRUE(isInTable(0));
}

TEST_F(Tracking, AKernelThatOtherCodeLaunchesFindsNewMarks) {
  S.Uninit.noteUnseenWriter("a library");
  allocate(0);
  EXPECT_TRUE(isInTable(0));
  EXPECT_FALSE(Gpu.Memory.HasUnfinishedWrites);
}

TEST_F(Tracking, ALibraryLeavesItsInputsAsStrictlyJudgedAsTheyWere) {
  allocate(0);
  allocate(1);
  const Operand Both[] = {{"x", at(0), abi::AccessType::Read, 4, 8},
                          {"y", at(1), abi::AccessType::Write, 4, 8}};
  Info.StateAddress = 0;
  Info.Symbol = "axpy";
  S.Uninit.beforeLibraryCall({"axpy", Stream, Both, Both + 2});
  launchWith(at(0), StoreWidth::Byte);
  S.Uninit.afterLibraryCall();
  EXPECT_EQ(marksOf(0).StoreWidth, StoreWidth::Byte);
  EXPECT_EQ(marksOf(1).StoreWidth, StoreWidth::Unseen);
  launchWith(at(0), StoreWidth::Byte);
  EXPECT_EQ(marksOf(0).StoreWidth, StoreWidth::Unseen);
}

TEST_F(Tracking, AStoreThroughAMapWeakensOnlyItsTensor) {
  allocate(0);
  allocate(1);
  uint64_t Map[16] = {at(0)}, Pointer = at(1);
  void *Arguments[] = {Map, &Pointer};
  Info.ParameterSizes = {sizeof Map, sizeof Pointer};
  Info.Stores->Maps = abi::MapsForStores::InParameters;
  beginLaunch(&Info, Arguments);
  EXPECT_EQ(marksOf(0).StoreWidth, StoreWidth::Unseen);
  EXPECT_EQ(marksOf(1).StoreWidth, StoreWidth::Byte);
}

TEST_F(Tracking, SmallMarksAreZeroedTogether) {
  allocate(0);
  const unsigned Fills = Gpu.Fills;
  allocate(1);
  EXPECT_EQ(Gpu.Fills, Fills + 1);
}

TEST_F(Tracking, MarksThatAreUsedAgainStartEmpty) {
  constexpr size_t Rounds = 200;
  std::set<uint32_t *> Used;
  for (size_t I = 0; I < Rounds; ++I) {
    allocate(0);
    ASSERT_EQ(unwritten(0), Size);
    Used.insert(marksOf(0).Word);
    *marksOf(0).Word = UINT32_MAX;
    S.Memory.deallocate(at(0), MemoryKind::Device, "cudaFree", Succeed);
  }
  EXPECT_LT(Used.size(), Rounds / 2);
}

TEST_F(Tracking, ALaunchRaisesTheStoreWidthOfWhatItIsGiven) {
  allocate(0);
  allocate(1);
  launchWith(at(0) + Size, StoreWidth::Word);
  launchWith(at(0), StoreWidth::Half);
  EXPECT_EQ(marksOf(0).StoreWidth, StoreWidth::Word);
  EXPECT_EQ(marksOf(1).StoreWidth, StoreWidth::Byte);
  // A pointer into a redzone may be meant for anything.
  launchWith(at(1) - 4, StoreWidth::Half);
  EXPECT_EQ(marksOf(1).StoreWidth, StoreWidth::Half);
  beginLaunch(nullptr);
  EXPECT_EQ(marksOf(1).StoreWidth, StoreWidth::Unseen);
}

TEST_F(Tracking, OnlyACopyThatMatchesThePoisonGetsATask) {
  allocate(0);
  copyFromHost(0x01020304, Stream);
  EXPECT_TRUE(Gpu.Queued.empty());
  copyFromHost(abi::Poison, Stream);
  EXPECT_EQ(unwritten(0), Size);
  Gpu.runStreams();
  EXPECT_EQ(unwritten(0), Size - 4);
}

TEST_F(Tracking, ACopyInAGraphIsMarkedAtOnce) {
  allocate(0);
  copyFromHost(abi::Poison, nullptr);
  EXPECT_TRUE(Gpu.Queued.empty());
  EXPECT_EQ(marksOf(0).StoreWidth, StoreWidth::Unseen);
  EXPECT_EQ(unwritten(0), Size - 8);
}

TEST_F(Tracking, NoTaskWaitsBehindAKernelThatMayPoll) {
  allocate(0);
  device().pollers().afterLaunch(
      Polling::MayFillDevice,
      *S.Registry.backend().describeStream(OtherStream));
  const size_t Queued = Gpu.Queued.size();
  const unsigned Fills = Gpu.Fills;
  copyFromHost(abi::Poison, Stream);
  allocate(1);
  EXPECT_EQ(Gpu.Queued.size(), Queued);
  EXPECT_EQ(Gpu.Fills, Fills);
  EXPECT_EQ(unwritten(0), Size - 8);
  EXPECT_EQ(unwritten(1), Size);

  Gpu.runStreams();
  copyFromHost(abi::Poison, Stream);
  EXPECT_FALSE(Gpu.Queued.empty());
}

TEST_F(Tracking, MemoryThatTheDeviceCannotPoisonHasNoMarks) {
  Gpu.CanFillInStream = false;
  S.Memory.addInStream(describe(0, MemoryKind::Pool), Stream);
  EXPECT_EQ(marksOf(0).Word, nullptr);
}

TEST_F(Tracking, ReuseInAStreamSharesMarksOnlyAtTheSameSize) {
  const_cast<Options &>(options()).QuarantineSizeMb = 0;
  const auto Replace = [this](uint64_t Bytes) {
    S.Memory.deallocateInStream(at(0), Stream, "cudaFreeAsync", Succeed);
    S.Memory.addInStream(describe(0, MemoryKind::Pool, Bytes), Stream);
  };
  S.Memory.addInStream(describe(0, MemoryKind::Pool), Stream);
  uint32_t *const Word = marksOf(0).Word;
  ASSERT_NE(Word, nullptr);
  Replace(Size);
  EXPECT_EQ(marksOf(0).Word, Word);
  Replace(Size / 2);
  EXPECT_EQ(marksOf(0).Word, nullptr);
  // Earlier kernels may still be writing those marks.
  allocate(1);
  EXPECT_NE(marksOf(1).Word, Word);
}

TEST_F(Tracking, MarksGiveWayOnlyIfThatCouldHelp) {
  allocate(0);
  EXPECT_FALSE(S.Uninit.releaseAll(uint64_t(1) << 40));
  EXPECT_NE(marksOf(0).Word, nullptr);
  EXPECT_TRUE(S.Uninit.releaseAll(Footprint));
  EXPECT_EQ(marksOf(0).Word, nullptr);
  EXPECT_EQ(MarkStore::of(device())->markBytes(), 0U);
}

} // namespace cudasan::test
