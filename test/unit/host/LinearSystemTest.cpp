// The bounds that launch proofs rest on, against a search of every point.

#include "runtime/host/direct/LinearSystem.h"

#include "gtest/gtest.h"

#include <algorithm>
#include <array>
#include <random>

using namespace cudasan::direct;

constexpr uint64_t AmpleWork = 1'000'000;

TEST(LinearSystem, AGuardBoundsTheLastBlock) {
  LinearSystem System(AmpleWork);
  const Form Block = System.addVariable(0, 3);
  const Form Index = Block * 256 + System.addVariable(0, 255);
  EXPECT_EQ(System.highest(Index * 4), 4092);
  const LinearSystem::Mark Before = System.mark();
  ASSERT_TRUE(System.assume(Form(699) - Index));
  EXPECT_EQ(System.highest(Index * 4), 2796);
  EXPECT_EQ(System.highest(Block), 2);
  EXPECT_FALSE(System.assume(Index - 700));
  System.restore(Before);
  EXPECT_EQ(System.highest(Index), 1023);
}

TEST(LinearSystem, HugeNumbersHaveNoBound) {
  LinearSystem System(AmpleWork);
  const Form Huge = System.addVariable(0, 1 << 30) * (int64_t(1) << 40);
  EXPECT_EQ(System.highest(Huge), Unbounded);
  EXPECT_FALSE(System.isAtMost(Huge, INT64_MAX));
  EXPECT_FALSE((Huge * (int64_t(1) << 40)).isKnown());
}

TEST(LinearSystem, TooMuchWorkLeavesNoBound) {
  LinearSystem System(/*MostWork=*/1);
  const Form First = System.addVariable(0, 9);
  EXPECT_EQ(System.highest(First + System.addVariable(0, 9)), Unbounded);
}

using Point = std::array<int64_t, 4>;

static int64_t valueAt(const Form &F, const Point &P) {
  int64_t Sum = F.Constant;
  for (const Form::Term &T : F.Terms)
    Sum += T.Factor * P[T.Variable];
  return Sum;
}

TEST(LinearSystem, NoPointExceedsABound) {
  constexpr int64_t Lowest = -2, Count = 6;
  for (unsigned Seed = 0; Seed < 500; ++Seed) {
    std::mt19937 Random(Seed);
    LinearSystem System(AmpleWork);
    std::array<Form, 4> Variables;
    for (Form &Each : Variables)
      Each = System.addVariable(Lowest, Lowest + Count - 1);
    const auto Draw = [&] {
      Form F = int64_t(Random() % 31) - 10;
      for (const Form &Each : Variables)
        F = F + Each * (Random() % 3 ? int64_t(Random() % 13) - 6 : 0);
      return F;
    };
    std::vector<Point> Points(Count * Count * Count * Count);
    for (size_t Number = 0; Number < Points.size(); ++Number)
      for (size_t Axis = 0, Rest = Number; Axis < 4; ++Axis, Rest /= Count)
        Points[Number][Axis] = Lowest + int64_t(Rest % Count);

    for (int Facts = 0; Facts < 5 && !Points.empty(); ++Facts) {
      const Form Asked = Draw(), Fact = Draw();
      const int64_t Low = System.lowest(Asked), High = System.highest(Asked);
      for (const Point &P : Points)
        ASSERT_EQ(std::clamp(valueAt(Asked, P), Low, High), valueAt(Asked, P))
            << "seed " << Seed;
      const auto Breaks = [&](const Point &P) { return valueAt(Fact, P) < 0; };
      Points.erase(std::remove_if(Points.begin(), Points.end(), Breaks),
                   Points.end());
      ASSERT_TRUE(System.assume(Fact) || Points.empty()) << "seed " << Seed;
    }
  }
}
