// When and how far a device's stack limit is raised.

#include "runtime/host/device/DeviceStack.h"

#include "test/unit/host/FakeBackend.h"

#include "gtest/gtest.h"

namespace cudasan::test {

namespace {
struct StackGrowth : testing::Test {
  void prepare(bool IsRecursive, size_t FrameSize = 0) {
    KernelSymbols Info;
    Info.HasUnboundedStack = Info.MayRecurse = IsRecursive;
    Info.FrameSize = FrameSize;
    if (Stack.isTooLowFor(Info))
      Stack.raise();
  }

  FakeGpu Gpu;
  FakeContext Context{Gpu};
  DeviceStack Stack{Context};
};
} // namespace

TEST_F(StackGrowth, GrowsToAFrameOfKnownSizeBeforeItsLaunch) {
  prepare(false, 1000);
  EXPECT_EQ(Gpu.StackLimit, 1024U);
  prepare(false, 2000);
  EXPECT_EQ(Gpu.StackLimit, 2000U);
  EXPECT_EQ(Stack.chosen(), 1024U);
}

TEST_F(StackGrowth, TellsTheProgramsChoiceFromOurs) {
  prepare(true);
  const size_t Raised = Gpu.StackLimit;
  EXPECT_GE(Raised, 1024U / 16 * 500);
  EXPECT_EQ(Stack.chosen(), 1024U);
  ASSERT_TRUE(Stack.noteChoice());
  Stack.raise();
  EXPECT_GT(Gpu.StackLimit, Raised);
  EXPECT_EQ(Stack.chosen(), Raised);
}

TEST_F(StackGrowth, LeavesHalfOfTheFreeMemory) {
  Gpu.Room.ResidentThreads = 1000;
  Gpu.FreeBytes = 20'000'000;
  prepare(true);
  EXPECT_EQ(Gpu.StackLimit, 1024U + 10'000);
}

TEST_F(StackGrowth, TakesWhatCudaAllows) {
  Gpu.LargestStack = 20'000;
  prepare(true);
  EXPECT_GE(Gpu.StackLimit, 15'000U);
}

TEST_F(StackGrowth, CanBeGivenBackAndRaisedAgain) {
  EXPECT_FALSE(Stack.restore());
  prepare(true);
  const size_t Raised = Gpu.StackLimit;
  EXPECT_TRUE(Stack.restore());
  EXPECT_EQ(Gpu.StackLimit, 1024U);
  Stack.raise();
  EXPECT_EQ(Gpu.StackLimit, Raised);
}

} // namespace cudasan::test
