#include "runtime/host/direct/Proof.h"
#include "test/unit/host/PlanBuilder.h"

#include <gtest/gtest.h>

using namespace cudasan::abi;
using namespace cudasan::direct;

namespace {
// A one-thread launch of a kernel (char *Out, int A, int B) that writes a byte
// of Out.
class ProofTest : public testing::Test {
protected:
  static constexpr NodeId Out = 1, A = 2, B = 3;

  NodeId add(NodeOp Op, uint8_t Width, NodeId X, NodeId Y = 0,
             int64_t Promises = 0) {
    Claims.Nodes.push_back({Op, Width, X, Y, 0, Promises});
    return Claims.Nodes.size() - 1;
  }

  std::optional<int64_t> provedOffset(NodeId Offset, int32_t X, int32_t Y) {
    Claims.Steps = {{StepKind::ClaimInAllocation, 1, Offset, Out, 1, 0, 1}};
    uint64_t Pointer = 1;
    void *const Arguments[] = {&Pointer, &X, &Y};
    const Proof Made = prove(Claims, {{1, 1, 1}, {1, 1, 1}, 0, Arguments});
    return Made.FailedStep ? std::nullopt : std::optional(Made.Reaches[0].Low);
  }

  Plan Claims = {{{NodeOp::Unknown, 1, 0, 0, 0, 0},
                  {NodeOp::Pointer, 64, 0, 0, 0, 0},
                  {NodeOp::Parameter, 32, 1, 0, 0, 0},
                  {NodeOp::Parameter, 32, 2, 0, 0, 0}},
                 {},
                 {}};
};
} // namespace

TEST_F(ProofTest, AnOperationWithNoPromiseWraps) {
  const NodeId Offset =
      add(NodeOp::ZeroExtend, 64, add(NodeOp::Multiply, 32, A, B));
  EXPECT_EQ(provedOffset(Offset, (1 << 16) + 1, 1 << 16), 1 << 16);
}

TEST_F(ProofTest, ABrokenPromiseProvesNothing) {
  struct Case {
    NodeOp Op;
    int32_t Fitting, Overflowing, Other;
    int64_t Result;
  };
  for (const Case &C : {Case{NodeOp::Multiply, 3, 1 << 16, 1 << 16, 3 << 16},
                        Case{NodeOp::Add, -1, 1, INT32_MAX, INT32_MAX - 1},
                        Case{NodeOp::Subtract, 0, -2, INT32_MAX, -INT32_MAX},
                        Case{NodeOp::ShiftLeft, 1, 4, 30, 1 << 30}}) {
    const NodeId Offset =
        add(NodeOp::SignExtend, 64, add(C.Op, 32, A, B, NoSignedWrap));
    EXPECT_EQ(provedOffset(Offset, C.Fitting, C.Other), C.Result);
    EXPECT_EQ(provedOffset(Offset, C.Overflowing, C.Other), std::nullopt);
  }
}

// The compiler may widen the product and the difference separately.
TEST_F(ProofTest, AnOverflowCountsEvenIfTheResultFits) {
  const NodeId Product = add(NodeOp::Multiply, 32, A, B, NoSignedWrap);
  const NodeId Offset =
      add(NodeOp::SignExtend, 64, add(NodeOp::Subtract, 32, Product, A));
  EXPECT_EQ(provedOffset(Offset, 1 << 29, 2), 1 << 29);
  EXPECT_EQ(provedOffset(Offset, 1 << 30, 2), std::nullopt);
}

TEST_F(ProofTest, ExtensionsAndUnsignedOperationsMakePromisesToo) {
  const NodeId NotNegative = add(NodeOp::ZeroExtend, 64, A, 0, NoSignedWrap);
  EXPECT_EQ(provedOffset(NotNegative, 5, 0), 5);
  EXPECT_EQ(provedOffset(NotNegative, -5, 0), std::nullopt);
  const NodeId Sum =
      add(NodeOp::ZeroExtend, 64, add(NodeOp::Add, 32, A, B, NoUnsignedWrap));
  EXPECT_EQ(provedOffset(Sum, -2, 1), int64_t(UINT32_MAX));
  EXPECT_EQ(provedOffset(Sum, -2, 2), std::nullopt);
}

TEST(EdgeBlock, IsBoundedByItsOwnTile) {
  PlanBuilder P;
  const NodeId Block = P.builtin(NodeOp::BlockIndex);
  const NodeId Last =
      P.withConstant(NodeOp::Add, P.builtin(NodeOp::GridSize), -1);
  const NodeId First = P.withConstant(NodeOp::Multiply, Block, 32);
  const NodeId Tile =
      P.select(P.binary(NodeOp::Equal, Block, Last),
               P.binary(NodeOp::Subtract, P.number(0), First), P.constant(32));
  const NodeId Thread = P.builtin(NodeOp::ThreadIndex);
  P.open(StepKind::AssumeTrue, P.binary(NodeOp::SignedLess, Thread, Tile));
  P.claim(P.pointer(0), P.resize(P.binary(NodeOp::Add, First, Thread), 64), 0,
          1);
  P.close();
  TestLaunch Launch;
  Launch.GridSize[0] = 4;
  Launch.BlockSize[0] = 32;
  Launch.setNumber(0, 100);
  const Proof Made = prove(P.Built, Launch.facts());
  ASSERT_EQ(Made.FailedStep, std::nullopt);
  EXPECT_EQ(Made.Reaches.at(0).Low, 0);
  EXPECT_EQ(Made.Reaches.at(0).High, 100);
}
