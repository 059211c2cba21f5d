// What the runtime holds back while a kernel may be waiting for later work.

#include "runtime/host/device/Pollers.h"

#include "test/unit/host/FakeBackend.h"

#include "gtest/gtest.h"

namespace cudasan::test {

namespace {
// Each stream's work ends after it has been asked about that many times.
struct SlowContext : FakeContext {
  struct Countdown : StreamEvent {
    explicit Countdown(int &Left) : Left(Left) {}
    bool isReached(bool) override {
      Left -= int(Left > 0);
      return Left == 0;
    }
    void holdUp(cudaStream_t) override {}
    int &Left;
  };

  using FakeContext::FakeContext;
  Capacity capacity() override { return {100, 0}; }
  std::unique_ptr<StreamEvent> recordEvent(cudaStream_t Stream) override {
    return std::make_unique<Countdown>(QuestionsLeft[Stream]);
  }

  std::map<cudaStream_t, int> QuestionsLeft;
};

struct PollingKernels : testing::Test {
  static constexpr int Never = -1;

  FakeGpu Gpu;
  SlowContext Context{Gpu};
  Pollers Running{Context};
  const StreamInfo A = {cudaStreamLegacy, 0, nullptr, 1};
  const StreamInfo B = {cudaStreamPerThread, 0, nullptr, 2};
  int &LeftInA = Context.QuestionsLeft[A.Handle];
};
} // namespace

TEST_F(PollingKernels, MayFillTheDeviceWithOneBlockForEachMultiprocessor) {
  KernelSymbols Info;
  EXPECT_EQ(Running.classify(Info, 1000), Polling::None);
  Info.MayPoll = true;
  EXPECT_EQ(Running.classify(Info, 1), Polling::LeavesRoom);
  EXPECT_EQ(Running.classify(Info, 100), Polling::MayFillDevice);
}

TEST_F(PollingKernels, StartOnlyAfterOurWorkInOtherStreams) {
  LeftInA = 5;
  Running.noteOwnWork(A);
  Running.beforeLaunch(Polling::LeavesRoom, B);
  Running.beforeLaunch(Polling::MayFillDevice, A);
  EXPECT_EQ(LeftInA, 5);
  Running.beforeLaunch(Polling::MayFillDevice, B);
  EXPECT_EQ(LeftInA, 0);
}

TEST_F(PollingKernels, AreNotAwaitedForEver) {
  LeftInA = Never;
  Running.afterLaunch(Polling::LeavesRoom, A);
  EXPECT_FALSE(Running.mayFillDevice());
  EXPECT_FALSE(Running.awaitAll());
  // The second time, it only looks.
  LeftInA = 3;
  EXPECT_FALSE(Running.awaitAll());
  EXPECT_TRUE(Running.hasAny());
  EXPECT_TRUE(Running.awaitAll());
}

} // namespace cudasan::test
