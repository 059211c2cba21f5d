// The host runtime as a whole, above fake devices. A report ends the process,
// so a call that returns was silent.

#include "runtime/host/core/Sanitizer.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/Visibility.h"
#include "test/unit/host/FakeBackend.h"

#include "gtest/gtest.h"

#include <csignal>
#include <set>
#include <thread>

namespace cudasan::test {

using abi::AccessType;
using abi::MailboxState;

using Releases = std::vector<std::pair<uint64_t, bool>>;

constexpr uint64_t Size = 400, Footprint = 1024, Next = Base + Footprint;

#define EXPECT_REPORT(Statement, Pattern)                                      \
  EXPECT_EXIT(Statement, testing::ExitedWithCode(1),                           \
              "==[0-9]+==ERROR: CudaSanitizer: " Pattern)

// The environment is read only once in a process.
static void setOptions(const char *Text) {
  auto &Current = const_cast<Options &>(options());
  Current = Options();
  ASSERT_EQ(Current.parse(Text), std::nullopt);
}

static abi::ShadowEntry shadowOn(const FakeGpu &Gpu, uint64_t Address) {
  return lookUp(Gpu.Module.Shadow, Address);
}

// Leaves what a thread does when it runs off the end of the allocation at Base.
static void postOverflow(FakeGpu &Gpu, MailboxState State) {
  abi::Mailbox &Mailbox = *Gpu.Module.HostMailbox;
  Mailbox.Record.Kind = abi::Fault::AllocationOverflow;
  Mailbox.Record.Origin = Base;
  Mailbox.Record.Address = Base + Size;
  Mailbox.State = State;
}

namespace {
struct Runtime : testing::Test {
  Runtime() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    setOptions("");
    Gpu.Serial = 1;
    OtherGpu.Serial = 2;
    CurrentGpu = &Gpu;
  }
  ~Runtime() override {
    setOptions("");
    SeesWholeProcess = true;
  }

  void allocate(uint64_t Begin, MemoryKind Kind = MemoryKind::Device) {
    const uint64_t Taken = Kind == MemoryKind::Registered ? Size : Footprint;
    S.Registry.add({Begin, Size, Taken, Kind, 0, {"cudaMalloc", nullptr}, {}});
  }
  // CUDA gives Answer if the call reaches it.
  cudaError_t deallocate(uint64_t Address, cudaError_t Answer = cudaSuccess,
                         MemoryKind Kind = MemoryKind::Device) {
    return S.Memory.deallocate(Address, Kind, "cudaFree", [&] {
      ++RealFrees;
      return Answer;
    });
  }
  void copyTo(uint64_t Address, uint64_t Bytes) {
    S.Copies.checkRange(Address, {AccessType::Write, Bytes}, "cudaMemcpy");
  }
  bool launch(void *Kernel = &CheckedKernel) {
    bool IsChecked = false;
    S.Kernels.launch({Kernel, {}, nullptr, cudaStreamLegacy},
                     [&](LaunchState State) {
                       IsChecked = State != LaunchState::Unchecked;
                       return cudaSuccess;
                     });
    return IsChecked;
  }
  void allocateInStream(uint64_t Begin, uint64_t Bytes = Size) {
    S.Memory.addInStream({Begin,
                          Bytes,
                          Footprint,
                          MemoryKind::Pool,
                          0,
                          {"cudaMallocAsync", nullptr},
                          {}},
                         cudaStreamPerThread);
  }
  void deallocateInStream(uint64_t Address) {
    S.Memory.deallocateInStream(Address, cudaStreamPerThread, "cudaFreeAsync",
                                [&] {
                                  ++RealFrees;
                                  return cudaSuccess;
                                });
  }
  abi::ShadowEntry seenByNextKernel(FakeGpu &On, uint64_t Address) {
    CurrentGpu = &On;
    launch();
    return shadowOn(On, Address);
  }
  void makePeers() {
    for (FakeGpu *Each : {&OtherGpu, &Gpu}) {
      CurrentGpu = Each;
      S.Registry.setPeerAccess(Each == &Gpu ? 0 : 1, /*IsEnabled=*/true);
    }
  }
  std::string outputAtExit() {
    testing::internal::CaptureStderr();
    S.Exit.finishProcess();
    return testing::internal::GetCapturedStderr();
  }

  FakeGpu Gpu, OtherGpu;
  std::atomic<unsigned> RealFrees = 0;
  Sanitizer S{std::make_unique<FakeBackend>()};
};
using RuntimeDeathTest = Runtime;
} // namespace

TEST_F(Runtime, BindsOnlySanitizedModules) {
  EXPECT_FALSE(launch(nullptr));
  EXPECT_FALSE(launch(&PlainKernel));
  EXPECT_FALSE(Gpu.Module.HostMailbox);
  EXPECT_TRUE(launch(&CheckedKernel));
  EXPECT_TRUE(Gpu.Module.HostMailbox && Gpu.Module.DeviceScratch);
  EXPECT_FALSE(Gpu.Memory.HasUnfinishedWrites);
}

TEST_F(Runtime, AFreeIsQuarantined) {
  allocate(Base);
  EXPECT_EQ(seenByNextKernel(Gpu, Base), live(Base, Size));
  EXPECT_EQ(deallocate(Base), cudaSuccess);
  EXPECT_EQ(seenByNextKernel(Gpu, Base), freed(Base, Size));
  EXPECT_EQ(RealFrees, 0U);
  EXPECT_EQ(Gpu.Released, Releases{});
}

TEST_F(Runtime, EarlierKernelsMayUseMemoryThatIsBeingFreed) {
  allocate(Base);
  abi::ShadowEntry Seen = {};
  // This deadlocks if the free holds a lock while it waits.
  Gpu.DuringWait = [&] { Seen = seenByNextKernel(Gpu, Base); };
  deallocate(Base);
  EXPECT_EQ(Seen, live(Base, Size));
}

TEST_F(Runtime, DrainingGivesEachKindOfMemoryBack) {
  allocate(Base, MemoryKind::Pinned);
  EXPECT_FALSE(S.Memory.drainQuarantine());
  deallocate(Base, cudaSuccess, MemoryKind::Pinned);
  EXPECT_TRUE(S.Memory.drainQuarantine());
  allocate(Next);
  deallocate(Next);
  EXPECT_TRUE(S.Memory.drainQuarantine());
  EXPECT_EQ(Gpu.Released, (Releases{{Base, true}, {Next, false}}));
}

TEST_F(Runtime, CudaHandlesWhatCannotBeQuarantined) {
  EXPECT_EQ(deallocate(Base), cudaSuccess);

  allocate(Base, MemoryKind::Registered);
  launch();
  EXPECT_EQ(deallocate(Base, cudaSuccess, MemoryKind::Registered), cudaSuccess);
  EXPECT_EQ(shadowOn(Gpu, Base), Untracked);

  allocate(Next);
  Gpu.CanSynchronize = false;
  EXPECT_EQ(deallocate(Next, cudaErrorLaunchFailure), cudaErrorLaunchFailure);
  EXPECT_EQ(RealFrees, 3U);
}

TEST_F(Runtime, AStreamOrderedFreeTakesEffectInItsStream) {
  allocateInStream(Base);
  deallocateInStream(Base);
  EXPECT_EQ(seenByNextKernel(Gpu, Base), live(Base, Size));
  Gpu.runStreams();
  EXPECT_TRUE(shadowOn(Gpu, Base).isFreed());
  EXPECT_EQ(seenByNextKernel(Gpu, Base), freed(Base, Size));
  EXPECT_EQ(RealFrees, 0U);
  EXPECT_TRUE(S.Memory.drainQuarantine());
  EXPECT_EQ(Gpu.Released, (Releases{{Base, false}}));
}

TEST_F(Runtime, UpdatesToItsNeighboursLeaveAStreamsMarkAlone) {
  allocateInStream(Next);
  deallocateInStream(Next);
  Gpu.Queued.front()();
  allocate(Base);
  allocate(Next + Footprint);
  EXPECT_TRUE(seenByNextKernel(Gpu, Next).isFreed());
}

TEST_F(Runtime, ReusedPoolMemoryHasNoBoundsUntilEarlierKernelsAreDone) {
  setOptions("quarantine_size_mb=0");
  allocateInStream(Base);
  deallocateInStream(Base);
  EXPECT_EQ(RealFrees, 1U);
  allocateInStream(Base);
  EXPECT_EQ(seenByNextKernel(Gpu, Base), live(Base, Size));
  deallocateInStream(Base);
  allocateInStream(Base, 8);
  EXPECT_TRUE(seenByNextKernel(Gpu, Base).holds(Base, Size));
  Gpu.runStreams();
  EXPECT_EQ(seenByNextKernel(Gpu, Base), live(Base, 8));
}

TEST_F(Runtime, WhatAnUnseenCallFreedIsNoLongerOursToJudge) {
  SeesWholeProcess = false;
  allocate(Base);
  allocate(Next);
  launch();
  ++FakeBackend::Identity;
  postOverflow(Gpu, MailboxState::Failed);
  S.Faults.reportDeviceFaults();
  EXPECT_EQ(Gpu.Module.HostMailbox->State, MailboxState::Idle);
  EXPECT_EQ(shadowOn(Gpu, Base), Untracked);
  copyTo(Next, 2 * Size);
  EXPECT_EQ(deallocate(Next + 512), cudaSuccess);
}

TEST_F(RuntimeDeathTest, DoubleFree) {
  allocate(Base);
  deallocate(Base);
  EXPECT_REPORT(deallocate(Base),
                "double-free.*freed by cudaFree.*allocated by cudaMalloc");
  EXPECT_REPORT(deallocateInStream(Base), "double-free\ncudaFreeAsync of");

  S.Memory.drainQuarantine();
  EXPECT_REPORT(deallocate(Base, cudaErrorInvalidValue), "double-free");
  // Code that we do not see may have been given the address since.
  EXPECT_EQ(deallocate(Base), cudaSuccess);
  allocate(Base);
  EXPECT_EQ(deallocate(Base), cudaSuccess);
}

TEST_F(RuntimeDeathTest, InvalidFree) {
  allocate(Base, MemoryKind::Pinned);
  EXPECT_REPORT(deallocate(Base + 4, cudaErrorInvalidValue, MemoryKind::Pinned),
                "invalid-free.* 4 bytes inside");
  EXPECT_REPORT(deallocate(Base, cudaErrorInvalidValue, MemoryKind::Device),
                "invalid-free.* 0 bytes inside");
  EXPECT_REPORT(deallocate(Next, cudaErrorInvalidValue),
                "invalid-free.*not memory that cudaFree can free");
  EXPECT_EQ(deallocate(Base, cudaSuccess, MemoryKind::Pinned), cudaSuccess);
}

TEST_F(RuntimeDeathTest, CopyOutOfBounds) {
  allocate(Base);
  allocate(Next, MemoryKind::Registered);
  copyTo(Base, Size);
  copyTo(Base + Size, 0);
  copyTo(Next, 2 * Size);
  copyTo(Base - Footprint, Footprint);
  EXPECT_REPORT(copyTo(Base, Size + 1),
                "api-out-of-bounds\nWRITE of size 401 .* by cudaMemcpy");
  EXPECT_REPORT(copyTo(Base + Size + 8, 1), "api-out-of-bounds");
  EXPECT_REPORT(copyTo(Base + 8, UINT64_MAX), "api-out-of-bounds");
}

TEST_F(RuntimeDeathTest, CopyAfterFree) {
  allocate(Base);
  copyTo(Base, 4);
  deallocate(Base);
  EXPECT_REPORT(copyTo(Base, 4), "use-after-free");
}

TEST_F(RuntimeDeathTest, LeaksAreReportedOnRequest) {
  launch();
  allocate(Base);
  allocate(Next);
  EXPECT_EQ(outputAtExit(), "");
  setOptions("detect_leaks=1");
  EXPECT_REPORT(S.Exit.finishProcess(),
                "memory-leak\n800 bytes in 2 allocations");
  deallocate(Base);
  deallocate(Next);
  EXPECT_EQ(outputAtExit(), "");
}

TEST_F(Runtime, ARunThatCheckedNothingSaysSo) {
  EXPECT_NE(outputAtExit().find("no checked kernel ran"), std::string::npos);
  launch();
  EXPECT_EQ(outputAtExit(), "");
  Gpu.Module.HostMailbox->SawUntrackedMemory = 1;
  EXPECT_NE(outputAtExit().find("bounds are unknown"), std::string::npos);
}

TEST_F(RuntimeDeathTest, OptionsDecideHowAReportEnds) {
  allocate(Base);
  setOptions("exitcode=42");
  EXPECT_EXIT(copyTo(Base, Footprint), testing::ExitedWithCode(42), "SUMMARY");
  setOptions("abort_on_error=1");
  EXPECT_EXIT(copyTo(Base, Footprint), testing::KilledBySignal(SIGABRT),
              "SUMMARY");
  setOptions("log_path=/dev/null/log");
  EXPECT_EXIT(copyTo(Base, Footprint), testing::ExitedWithCode(1),
              "cannot write '/dev/null/log.*SUMMARY");
}

TEST_F(RuntimeDeathTest, AFailureOnAnyDeviceIsReported) {
  allocate(Base);
  seenByNextKernel(OtherGpu, Base);
  CurrentGpu = &Gpu;
  S.Faults.reportDeviceFaults();
  postOverflow(OtherGpu, MailboxState::Failed);
  EXPECT_REPORT(S.Faults.reportDeviceFaults(), "global-buffer-overflow");
  EXPECT_REPORT(S.Exit.finishProcess(), "global-buffer-overflow");
}

TEST_F(RuntimeDeathTest, AProbeIsABugOnlyIfItKilledTheContext) {
  allocate(Base);
  launch();
  postOverflow(Gpu, MailboxState::Probing);
  S.Faults.reportDeviceFaults();
  Gpu.HasFaulted = true;
  EXPECT_REPORT(S.Faults.reportDeviceFaults(), "global-buffer-overflow");
  // Then the fault was another access's, and the record is an old one.
  postOverflow(Gpu, MailboxState::Idle);
  S.Faults.reportDeviceFaults();
}

TEST_F(RuntimeDeathTest, ExitAndResetWaitForAKernelThatIsAboutToFail) {
  allocate(Base);
  launch();
  S.Exit.finishDevices();
  Gpu.DuringWait = [this] { postOverflow(Gpu, MailboxState::Failed); };
  EXPECT_REPORT(S.Exit.finishDevices(), "global-buffer-overflow");
  EXPECT_REPORT(S.Exit.resetDevice(Succeed), "global-buffer-overflow");
}

TEST_F(Runtime, PeersSeeEachOthersAllocations) {
  allocate(Base);
  EXPECT_EQ(seenByNextKernel(OtherGpu, Base), Untracked);
  makePeers();
  EXPECT_EQ(seenByNextKernel(OtherGpu, Base), live(Base, Size));
  allocate(Next);
  EXPECT_EQ(seenByNextKernel(Gpu, Next), live(Next, Size));
  deallocate(Next);
  EXPECT_EQ(seenByNextKernel(Gpu, Next), freed(Next, Size));
  EXPECT_EQ(seenByNextKernel(OtherGpu, Next), freed(Next, Size));
}

TEST_F(Runtime, EveryDeviceForgetsAnAddressBeforeItsOwnerReleasesIt) {
  setOptions("quarantine_size_mb=0");
  makePeers();
  allocate(Base);
  launch();
  seenByNextKernel(OtherGpu, Base);
  Gpu.DuringRelease = [this](uint64_t Address) {
    EXPECT_EQ(shadowOn(Gpu, Address), Untracked);
    EXPECT_EQ(shadowOn(OtherGpu, Address), Untracked);
  };
  deallocate(Base);
  EXPECT_EQ(Gpu.Released, (Releases{{Base, false}}));
  EXPECT_EQ(OtherGpu.Released, Releases{});
}

TEST_F(Runtime, AResetDropsOnlyThatDevicesMemory) {
  makePeers();
  allocate(Base);
  seenByNextKernel(OtherGpu, Base);
  allocate(Next);
  CurrentGpu = &Gpu;
  EXPECT_EQ(S.Exit.resetDevice([] { return cudaErrorUnknown; }),
            cudaErrorUnknown);
  EXPECT_EQ(shadowOn(OtherGpu, Base), Untracked);

  Gpu.Serial = 3;
  makePeers();
  EXPECT_EQ(seenByNextKernel(Gpu, Base), Untracked);
  EXPECT_EQ(seenByNextKernel(Gpu, Next), live(Next, Size));
}

TEST_F(Runtime, NoticesAResetThatItDidNotSee) {
  allocate(Base);
  allocate(Next);
  deallocate(Next);
  launch();
  Gpu.Serial = 3;
  EXPECT_EQ(seenByNextKernel(Gpu, Base), Untracked);
  EXPECT_FALSE(S.Memory.drainQuarantine());
}

TEST_F(Runtime, WidensEachStackLimitOnceAndOnlyForRecursion) {
  launch();
  EXPECT_EQ(Gpu.StackLimit, 1024U);

  CurrentGpu = &OtherGpu;
  OtherGpu.HasUnboundedStack = true;
  for (const size_t Chosen : {1024, 2048}) {
    OtherGpu.StackLimit = Chosen;
    launch();
    const size_t Widened = OtherGpu.StackLimit;
    EXPECT_GT(Widened, Chosen);
    launch();
    EXPECT_EQ(OtherGpu.StackLimit, Widened);
  }
}

TEST_F(Runtime, ManyThreadsReleaseEachAllocationOnce) {
  constexpr uint64_t Threads = 8, Rounds = 500;
  setOptions("quarantine_size_mb=1");
  std::vector<std::thread> Workers(Threads);
  for (uint64_t T = 0; T < Threads; ++T)
    Workers[T] = std::thread([this, T] {
      CurrentGpu = T % 2 ? &Gpu : &OtherGpu;
      for (uint64_t I = 0; I < Rounds; ++I) {
        const uint64_t Begin = Base + (I * Threads + T) * Footprint;
        allocate(Begin);
        launch();
        copyTo(Begin, Size);
        deallocate(Begin);
        S.Faults.reportDeviceFaults();
      }
    });
  for (std::thread &Worker : Workers)
    Worker.join();

  for (FakeGpu *Each : {&Gpu, &OtherGpu}) {
    CurrentGpu = Each;
    S.Memory.drainQuarantine();
    const Releases &All = Each->Released;
    EXPECT_EQ(Each->TimesOpened, 1U);
    EXPECT_EQ(All.size(), Threads * Rounds / 2);
    EXPECT_EQ(std::set(All.begin(), All.end()).size(), All.size());
  }
  for (uint64_t I = 0; I < Threads * Rounds; ++I)
    ASSERT_EQ(shadowOn(Gpu, Base + I * Footprint), Untracked);
}

} // namespace cudasan::test
