// The exact bounds of the index patterns that kernels use. ProofPropertyTest.cpp
// shows that bounds are safe; these show that they are tight enough to use.

#include "test/unit/host/PlanBuilder.h"

#include "gtest/gtest.h"

using namespace cudasan::abi;
using namespace cudasan::direct;

namespace {
using Range = std::optional<std::pair<int64_t, int64_t>>;

// Four blocks of 64 threads.
class DirectLaunchTest : public testing::Test, protected PlanBuilder {
protected:
  DirectLaunchTest() {
    Launch.GridSize[0] = 4;
    Launch.BlockSize[0] = 64;
  }

  TestLaunch Launch;
  const NodeId Thread = builtin(NodeOp::ThreadIndex), Index = globalIndex();
  const NodeId Count = number(0);
};

class EvaluatorTest : public DirectLaunchTest {
protected:
  // Of the node's signed value, among the threads that meet the guard.
  Range rangeOf(NodeId Id, NodeId Guard = Unknown, bool IsTrue = true) {
    const NodeId Signed = resize(Id, 64);
    const LaunchFacts Facts = Launch.facts();
    LinearSystem System(100'000);
    Evaluator Values(Built.Nodes, Facts, System);
    EXPECT_TRUE(Values.assume(Guard, IsTrue));
    const Form F = Values.formOf(Signed);
    return F.isKnown() ? Range({System.lowest(F), System.highest(F)}) : Range();
  }
};

class ProverTest : public DirectLaunchTest {
protected:
  NodeId bytes(NodeId Element, int64_t Size) {
    return withConstant(NodeOp::Multiply, resize(Element, 64), Size);
  }

  Proof proof() { return prove(Built, Launch.facts()); }

  Range reachOfOut() {
    const Proof Made = proof();
    return Made.FailedStep || Made.Reaches.empty()
               ? Range()
               : Range({Made.Reaches[0].Low, Made.Reaches[0].High});
  }

  const NodeId Out = pointer(0);
};
} // namespace

TEST_F(EvaluatorTest, IndicesFollowTheLaunchShape) {
  Launch.BlockSize[1] = 3;
  Launch.GridSize[2] = 5;
  EXPECT_EQ(rangeOf(Index), Range({0, 255}));
  EXPECT_EQ(rangeOf(builtin(NodeOp::ThreadIndex, 1)), Range({0, 2}));
  EXPECT_EQ(rangeOf(builtin(NodeOp::BlockIndex, 2)), Range({0, 4}));
  EXPECT_EQ(rangeOf(builtin(NodeOp::GridSize, 2)), Range({5, 5}));
}

TEST_F(EvaluatorTest, AGuardBoundsBothOfItsBranches) {
  Launch.setNumber(0, 200);
  const NodeId Guard = binary(NodeOp::SignedLess, Index, Count);
  EXPECT_EQ(rangeOf(Index, Guard), Range({0, 199}));
  EXPECT_EQ(rangeOf(Index, Guard, false), Range({200, 255}));
  const NodeId IsFirst = withConstant(NodeOp::Equal, Index, 0);
  EXPECT_EQ(rangeOf(Index, IsFirst), Range({0, 0}));
  EXPECT_EQ(rangeOf(Index, IsFirst, false), Range({1, 255}));
  EXPECT_EQ(rangeOf(Index, binary(NodeOp::And, Guard, Unknown)),
            Range({0, 199}));
  EXPECT_EQ(rangeOf(Index, binary(NodeOp::Or, Guard, Unknown)),
            Range({0, 255}));
}

TEST_F(EvaluatorTest, AnUnsignedCompareTestsBothEndsOfARange) {
  const NodeId Left = withConstant(NodeOp::Add, Index, -1);
  EXPECT_EQ(rangeOf(Left), Range({-1, 254}));
  EXPECT_EQ(rangeOf(Left, withConstant(NodeOp::Less, Left, 100)),
            Range({0, 99}));
}

TEST_F(EvaluatorTest, AValueIsKnownUnlessOnlySomeThreadsWrap) {
  const NodeId Sum = binary(NodeOp::Add, Index, Count);
  Launch.setNumber(0, INT32_MAX - 255);
  EXPECT_EQ(rangeOf(Sum), Range({INT32_MAX - 255, INT32_MAX}));
  Launch.setNumber(0, INT32_MAX - 254);
  EXPECT_EQ(rangeOf(Sum), std::nullopt);
  Launch.setNumber(0, INT32_MAX);
  EXPECT_EQ(rangeOf(withConstant(NodeOp::Add, Sum, 1)),
            Range({INT32_MIN, INT32_MIN + 255}));
}

TEST_F(EvaluatorTest, QuotientsRemaindersAndMasks) {
  EXPECT_EQ(rangeOf(withConstant(NodeOp::Divide, Index, 10)), Range({0, 25}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::Remainder, Index, 10)), Range({0, 9}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::ShiftRight, Index, 5)), Range({0, 7}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::And, Index, 0x1C)), Range({0, 28}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::And, Index, -32)), Range({0, 224}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::Xor, Thread, 16)), Range({0, 63}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::Divide, Index, 0)), std::nullopt);
  const NodeId Centred = withConstant(NodeOp::Add, Index, -128);
  EXPECT_EQ(rangeOf(withConstant(NodeOp::SignedDivide, Centred, 10)),
            Range({-12, 12}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::SignedRemainder, Centred, 10)),
            Range({-9, 9}));
}

// Lifted PTX divides by a constant in this way.
TEST_F(EvaluatorTest, AProductWithAReciprocalIsAQuotient) {
  const NodeId Wide = resize(Index, 64);
  const auto RestBy96 = [&](int64_t Reciprocal) {
    const NodeId Quotient =
        withConstant(NodeOp::ShiftRight,
                     withConstant(NodeOp::Multiply, Wide, Reciprocal), 36);
    return rangeOf(binary(NodeOp::Subtract, Wide,
                          withConstant(NodeOp::Multiply, Quotient, 96)));
  };
  EXPECT_EQ(RestBy96(715827883), Range({0, 95}));
  EXPECT_NE(RestBy96(715827882), Range({0, 95}));
}

TEST_F(EvaluatorTest, AThreadLessItsLaneIsItsWarpsFirstThread) {
  const NodeId Lane = withConstant(NodeOp::And, Thread, 31);
  EXPECT_EQ(rangeOf(binary(NodeOp::Subtract, Thread, Lane)), Range({0, 32}));
}

TEST_F(EvaluatorTest, ClampsAndSelects) {
  const NodeId Left = withConstant(NodeOp::Add, Index, -1);
  EXPECT_EQ(rangeOf(withConstant(NodeOp::SignedMax, Left, 0)), Range({0, 254}));
  EXPECT_EQ(rangeOf(withConstant(NodeOp::Min, Index, 99)), Range({0, 99}));
  const NodeId IsFirst = withConstant(NodeOp::Equal, Index, 0);
  EXPECT_EQ(rangeOf(select(IsFirst, constant(255), Left)), Range({0, 255}));
}

TEST_F(EvaluatorTest, AProductOfTwoIndicesIsUnknown) {
  EXPECT_EQ(rangeOf(binary(NodeOp::Multiply, Index, Thread)), std::nullopt);
}

TEST_F(EvaluatorTest, AGridStrideLoopStopsAtItsLimit) {
  const NodeId Stride = constant(256);
  const NodeId Next = binary(NodeOp::Add, Index, Stride);
  const NodeId Iteration =
      iteration(NodeOp::IterationBelow, Next, Count, Stride);
  const NodeId Counter =
      binary(NodeOp::Add, Index,
             binary(NodeOp::Multiply, resize(Iteration, 32), Stride));
  Launch.setNumber(0, 1000);
  EXPECT_EQ(rangeOf(Counter), Range({0, 999}));
  // The last increment would wrap, and the loop would go on.
  Launch.setNumber(0, INT32_MAX);
  EXPECT_EQ(rangeOf(Counter), std::nullopt);
}

TEST_F(EvaluatorTest, ALoopThatStepsOverItsEndIsUnknown) {
  const NodeId Iteration =
      iteration(NodeOp::IterationUntil, constant(4), Count, constant(4));
  Launch.setNumber(0, 40);
  EXPECT_EQ(rangeOf(Iteration), Range({0, 9}));
  Launch.setNumber(0, 42);
  EXPECT_EQ(rangeOf(Iteration), std::nullopt);
}

TEST_F(ProverTest, ClaimsOnOnePointerShareAReach) {
  claim(Out, bytes(Index, 4), 0, 4, 4);
  claim(pointer(1), bytes(Thread, 1), 0, 1);
  claim(Out, bytes(Thread, 8), -8, 0, 8);
  const Proof Made = proof();
  ASSERT_EQ(Made.Reaches.size(), 2U);
  EXPECT_EQ(reachOfOut(), Range({-8, 1024}));
  EXPECT_EQ(Made.Reaches[0].Alignment, 8U);
  EXPECT_EQ(Made.Reaches[1].Root.Parameter, 1U);
  EXPECT_EQ(Made.Reaches[1].High, 64);
}

TEST_F(ProverTest, AGuardEndsWithItsSteps) {
  const NodeId Offset = bytes(Index, 4);
  open(StepKind::AssumeTrue, withConstant(NodeOp::Less, Index, 10));
  claim(Out, Offset, 0, 4);
  close();
  EXPECT_EQ(reachOfOut(), Range({0, 40}));
  claim(Out, Offset, 0, 4);
  EXPECT_EQ(reachOfOut(), Range({0, 1024}));
}

TEST_F(ProverTest, ANullPointersBranchIsNotTaken) {
  open(StepKind::AssumeFalse, withConstant(NodeOp::Equal, Out, 0));
  claim(Out, bytes(Index, 4), 0, 4);
  close();
  EXPECT_EQ(reachOfOut(), Range({0, 1024}));
  Launch.Values[0] = 0;
  EXPECT_EQ(proof().FailedStep, std::nullopt);
  EXPECT_TRUE(proof().Reaches.empty());
}

TEST_F(ProverTest, AVariableMustHoldTheLastByte) {
  claim(Out, bytes(Index, 4), 0, 4);
  claim(add({NodeOp::DynamicSharedSize, 64, 0, 0, 0, 0}), bytes(Thread, 4), 0,
        4, 4);
  Launch.DynamicSharedSize = 256;
  EXPECT_EQ(proof().FailedStep, std::nullopt);
  Launch.DynamicSharedSize = 255;
  EXPECT_EQ(proof().FailedStep, 1U);
}

TEST_F(ProverTest, AMisalignedOffsetFails) {
  claim(Out, binary(NodeOp::Add, bytes(Index, 4), number(0, 64)), 0, 4, 4);
  Launch.setNumber(0, 4);
  EXPECT_EQ(reachOfOut(), Range({4, 1028}));
  Launch.setNumber(0, 2);
  EXPECT_EQ(proof().FailedStep, 0U);
}

TEST_F(ProverTest, AnOffsetTooLargeToBoundFails) {
  claim(Out, bytes(Index, int64_t(1) << 58), 0, 1);
  EXPECT_EQ(proof().FailedStep, 0U);
}

// for (S = Count; S > 0; S >>= 1) if (threadIdx.x < S) Out[threadIdx.x + S]
TEST_F(ProverTest, AHalvingLoopIsTriedForEachIteration) {
  const NodeId Iteration = add({NodeOp::Enumerated, 64, 0, 0, 0, 0});
  const NodeId Half = binary(NodeOp::ShiftRight, Count, Iteration);
  open(StepKind::Enumerate, binary(NodeOp::Less, constant(1), Half), Iteration);
  open(StepKind::AssumeTrue, binary(NodeOp::Less, Thread, Half));
  claim(Out, bytes(binary(NodeOp::Add, Thread, Half), 1), 0, 1);
  close();
  close();
  Launch.setNumber(0, 32);
  EXPECT_EQ(reachOfOut(), Range({1, 64}));
}

TEST_F(ProverTest, AnEnumerationThatNeverEndsFails) {
  const NodeId Iteration = add({NodeOp::Enumerated, 64, 0, 0, 0, 0});
  open(StepKind::Enumerate, Unknown, Iteration);
  claim(Out, Iteration, 0, 1);
  close();
  EXPECT_NE(proof().FailedStep, std::nullopt);
}

TEST_F(ProverTest, OnlyAWholePlanIsParsed) {
  claim(Out, bytes(Index, 4), 0, 4);
  std::string Bytes;
  const auto Append = [&Bytes](const auto *Items, size_t Size) {
    Bytes.append(reinterpret_cast<const char *>(Items), Size * sizeof *Items);
  };
  const PlanHeader Header = {uint16_t(Built.Nodes.size()), 1, 1, true};
  const ParameterField Field = {1, 8};
  Append(&Header, 1);
  Append(Built.Nodes.data(), Built.Nodes.size());
  Append(Built.Steps.data(), 1);
  Append(&Field, 1);
  for (size_t Size = 0; Size < Bytes.size(); ++Size)
    EXPECT_FALSE(Plan::parse(Bytes.substr(0, Size))) << Size;

  Built = Plan::parse(Bytes).value();
  EXPECT_EQ(Built.GivenBounds, std::vector{Field});
  EXPECT_EQ(reachOfOut(), Range({0, 1024}));
}
