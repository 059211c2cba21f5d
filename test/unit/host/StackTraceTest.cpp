// A recent stack is used again without unwinding, but only for the same calls.

#include "runtime/host/support/StackTrace.h"

#include "gtest/gtest.h"

#include <set>

namespace cudasan::test {

// The volatile keeps the calls from becoming jumps.
__attribute__((noinline)) static StackTrace captureBelow(int Depth) {
  const volatile StackTrace Trace =
      Depth == 0 ? captureStack() : captureBelow(Depth - 1);
  return Trace;
}

TEST(StackTrace, TellsApartCallersOfEqualDepth) {
  std::set<StackTrace> First, Second;
  for (volatile int Round = 0; Round < 3; Round = Round + 1) {
    First.insert(captureBelow(2));
    Second.insert(captureBelow(2));
  }
  EXPECT_EQ(First.size(), 1U);
  EXPECT_EQ(Second.size(), 1U);
  EXPECT_NE(First, Second);
}

} // namespace cudasan::test
