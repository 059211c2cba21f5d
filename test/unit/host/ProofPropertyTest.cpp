// Whatever the evaluator and the prover say of a random plan must hold for each
// thread that runs it. A wrong bound here is a bug that goes unreported.
//
// For a longer search, add --gtest_shuffle --gtest_repeat=N: each repetition
// then takes new seeds.

#include "test/unit/host/PlanInterpreter.h"
#include "test/unit/host/RandomPlan.h"

#include "gtest/gtest.h"

using namespace cudasan::abi;
using namespace cudasan::direct;

using Wide = PlanInterpreter::Wide;

constexpr unsigned PlansPerTest = 3000;

// Check returns whether it had anything to check. So that a test cannot pass by
// proving nothing, at least MinChecked of the plans must.
static void forEachPlan(unsigned MinChecked,
                        const std::function<bool(RandomPlan &)> &Check) {
  const unsigned First =
      GTEST_FLAG_GET(shuffle)
          ? testing::UnitTest::GetInstance()->random_seed() * PlansPerTest
          : 0;
  unsigned Checked = 0;
  for (unsigned Seed = First; Seed < First + PlansPerTest; ++Seed) {
    RandomPlan Drawn(Seed);
    Checked += Check(Drawn);
    ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << Seed;
  }
  EXPECT_GE(Checked, MinChecked);
}

namespace {
// What a form says of its node: the value is congruent, modulo 2^Width, to one
// of Lowest, Lowest + Stride and so on up to Highest.
struct NodeBounds {
  NodeId Id;
  unsigned Width;
  int64_t Lowest, Highest, Constant, Stride;

  [[nodiscard]] bool allows(Wide Value) const {
    const Wide Period = Wide(1) << Width;
    const Wide Least = Lowest + ((Value - Lowest) & (Period - 1));
    // If several values are congruent, only the stride's power of two is sure.
    const Wide Sure = Least + Period > Highest
                          ? Stride
                          : std::min<Wide>(Stride & -Stride, Period);
    return Least <= Highest && (Sure == 0 || (Least - Constant) % Sure == 0);
  }
};
} // namespace

static std::vector<NodeBounds> boundAllNodes(const Plan &P, Evaluator &Values,
                                             LinearSystem &System) {
  std::vector<NodeBounds> All;
  for (NodeId Id = 0; Id < NodeId(P.Nodes.size()); ++Id) {
    const Form F = Values.formOf(Id);
    const int64_t Lowest = System.lowest(F), Highest = System.highest(F);
    if (Lowest != -Unbounded && Highest != Unbounded)
      All.push_back(
          {Id, P.Nodes[Id].Width, Lowest, Highest, F.Constant, F.stride()});
  }
  return All;
}

static void expectWithin(const std::vector<NodeBounds> &All,
                         const PlanInterpreter &Thread) {
  for (const NodeBounds &B : All)
    if (!B.allows(Thread.valueOf(B.Id)) && !testing::Test::HasFailure())
      ADD_FAILURE() << "node " << B.Id << " is "
                    << int64_t(Thread.valueOf(B.Id)) << ", but was bounded by "
                    << B.Lowest << " and " << B.Highest << " in steps of "
                    << B.Stride;
}

constexpr uint64_t AmpleWork = 100'000;

TEST(EvaluatorProperty, EachValueIsWithinItsForm) {
  forEachPlan(PlansPerTest, [](RandomPlan &Drawn) {
    const LaunchFacts Facts = Drawn.Launch.facts();
    LinearSystem System(AmpleWork);
    Evaluator Values(Drawn.Built.Nodes, Facts, System);
    const auto All = boundAllNodes(Drawn.Built, Values, System);
    PlanInterpreter::forEachThread(
        Drawn.Built, Drawn.Launch,
        [&](PlanInterpreter &Thread) { expectWithin(All, Thread); });
    return !All.empty();
  });
}

TEST(EvaluatorProperty, AnAssumptionExcludesNoThreadThatMeetsIt) {
  forEachPlan(PlansPerTest / 5, [](RandomPlan &Drawn) {
    const PlanStep &Guard = Drawn.Built.Steps.front();
    const bool IsTrue = Guard.Kind == StepKind::AssumeTrue;
    if (!IsTrue && Guard.Kind != StepKind::AssumeFalse)
      return false;
    const LaunchFacts Facts = Drawn.Launch.facts();
    LinearSystem System(AmpleWork);
    Evaluator Values(Drawn.Built.Nodes, Facts, System);
    const bool IsPossible = Values.assume(Guard.Node, IsTrue);
    const auto All = boundAllNodes(Drawn.Built, Values, System);
    bool IsMet = false;
    PlanInterpreter::forEachThread(
        Drawn.Built, Drawn.Launch, [&](PlanInterpreter &Thread) {
          if ((Thread.valueOf(Guard.Node) != 0) != IsTrue)
            return;
          IsMet = true;
          expectWithin(All, Thread);
        });
    EXPECT_TRUE(IsPossible || !IsMet);
    return IsMet;
  });
}

// Running out of work must lose bounds, and never make one wrong.
TEST(EvaluatorProperty, BoundsHoldWhenWorkRunsOut) {
  unsigned MaxWork = 0;
  forEachPlan(PlansPerTest / 2, [&](RandomPlan &Drawn) {
    const LaunchFacts Facts = Drawn.Launch.facts();
    LinearSystem System(++MaxWork % 64);
    Evaluator Values(Drawn.Built.Nodes, Facts, System);
    const auto All = boundAllNodes(Drawn.Built, Values, System);
    if (System.spend())
      return false;
    PlanInterpreter::forEachThread(
        Drawn.Built, Drawn.Launch,
        [&](PlanInterpreter &Thread) { expectWithin(All, Thread); });
    return true;
  });
}

static void expectCovered(const Plan &P, const Proof &Made, const PlanStep &S,
                          const PlanInterpreter &Thread) {
  // An address is 64 bits, and so wraps as they do.
  const auto Begin = int64_t(uint64_t(Thread.valueOf(S.Node) + S.Low));
  const Wide End = Wide(Begin) + (S.High - S.Low);
  ASSERT_EQ(Begin % S.Alignment, 0) << "at offset " << Begin;
  if (S.Kind == StepKind::ClaimInVariable) {
    ASSERT_TRUE(Begin >= 0 && End <= Thread.valueOf(S.Subject))
        << "offset " << Begin << " is outside its variable";
    return;
  }
  const ParameterField Root = {P.Nodes[S.Subject].A, 0};
  const auto Found =
      std::find_if(Made.Reaches.begin(), Made.Reaches.end(),
                   [&](const Reach &R) { return R.Root == Root; });
  ASSERT_NE(Found, Made.Reaches.end()) << "an access has no reach";
  ASSERT_TRUE(Found->Low <= Begin && End <= Found->High)
      << "offset " << Begin << " is outside " << Found->Low << " to "
      << Found->High;
  ASSERT_GE(Found->Alignment, S.Alignment);
}

TEST(ProofProperty, AProofCoversEveryByteThatAThreadReaches) {
  forEachPlan(PlansPerTest / 5, [](RandomPlan &Drawn) {
    const Proof Made = prove(Drawn.Built, Drawn.Launch.facts());
    if (Made.FailedStep)
      return false;
    bool IsReached = false;
    PlanInterpreter::forEachThread(
        Drawn.Built, Drawn.Launch, [&](PlanInterpreter &Thread) {
          Thread.runSteps([&](const PlanStep &S) {
            IsReached = true;
            if (!testing::Test::HasFailure())
              expectCovered(Drawn.Built, Made, S, Thread);
          });
        });
    return IsReached;
  });
}
