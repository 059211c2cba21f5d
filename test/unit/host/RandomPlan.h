// A plan and a small launch, drawn from a seed. Narrow types and numbers near
// the ends of each type make offsets wrap often.

#ifndef CUDASAN_TEST_UNIT_HOST_RANDOMPLAN_H
#define CUDASAN_TEST_UNIT_HOST_RANDOMPLAN_H

#include "test/unit/host/PlanBuilder.h"

#include <random>

namespace cudasan::direct {

class RandomPlan : public PlanBuilder {
public:
  explicit RandomPlan(unsigned Seed) : Random(Seed) {
    drawLaunch();
    Pointers = {pointer(0), pointer(1)};
    Integers = {builtin(NodeOp::ThreadIndex), globalIndex()};
    Integers.push_back(builtin(
        pick({NodeOp::ThreadIndex, NodeOp::BlockIndex, NodeOp::GridSize}),
        below(3)));
    addNodes(below(4));
    if (oneIn(3))
      addLoop();
    addNodes(2 + below(5));
    addSteps(/*Depth=*/0);
  }

  TestLaunch Launch;

private:
  // The standard distributions differ between libraries. Each draw is in a
  // statement of its own, since compilers evaluate arguments in any order.
  unsigned below(size_t Limit) { return Random() % Limit; }
  bool oneIn(unsigned Count) { return below(Count) == 0; }
  template <class T> T pick(std::initializer_list<T> Choices) {
    return Choices.begin()[below(Choices.size())];
  }

  void drawLaunch() {
    Launch.BlockSize = {pick({1U, 2U, 3U, 4U, 5U, 8U}), 1, 1};
    Launch.GridSize = {pick({1U, 2U, 3U}), 1, 1};
    if (oneIn(3)) {
      auto &Size = oneIn(2) ? Launch.BlockSize : Launch.GridSize;
      Size[1 + below(2)] = 2;
    }
    Launch.DynamicSharedSize = below(128);
    Launch.Values[1] = below(2);
    for (unsigned I = 0; I < TestLaunch::NumberCount; ++I)
      Launch.setNumber(I, drawNumber(pick<uint8_t>({8, 32, 32, 64})));
  }

  // Sign-extended, as the pass writes constants.
  int64_t drawNumber(uint8_t Width) {
    uint64_t Value = below(20);
    if (oneIn(4)) {
      const unsigned Bit = oneIn(2) ? Width - 1 - below(2) : below(Width);
      Value = (uint64_t(1) << Bit) - pick({0, 0, 1, 1, 2, 7});
    }
    if (oneIn(4))
      Value = -Value;
    return int64_t(Value << (64 - Width)) >> (64 - Width);
  }

  unsigned drawPromises() { return oneIn(3) ? below(4) : 0; }

  // Recent nodes are likelier, which makes expressions deep.
  NodeId drawFrom(const std::vector<NodeId> &Pool) {
    const unsigned First = below(Pool.size());
    return Pool[std::max(First, below(Pool.size()))];
  }

  NodeId drawInteger(uint8_t Width) {
    const NodeId Id = drawFrom(Integers);
    return widthOf(Id) == Width ? Id : resize(Id, Width, oneIn(2));
  }

  NodeId drawUniform(uint8_t Width) {
    return oneIn(4) ? number(below(TestLaunch::NumberCount), Width)
                    : constant(drawNumber(Width), Width);
  }

  NodeId drawOperand(uint8_t Width) {
    return oneIn(2) ? drawInteger(Width) : drawUniform(Width);
  }

  // Either operand may be the uniform one.
  NodeId drawBinary(NodeOp Op, unsigned Promises = 0) {
    NodeId X = drawFrom(Integers);
    NodeId Y = drawOperand(widthOf(X));
    if (oneIn(4))
      std::swap(X, Y);
    return binary(Op, X, Y, Promises);
  }

  NodeId drawCondition() {
    if (oneIn(30))
      return withConstant(NodeOp::Equal, Pointers[1], 0);
    if (!oneIn(3))
      return drawBinary(pick({NodeOp::Equal, NodeOp::Less, NodeOp::Less,
                              NodeOp::SignedLess, NodeOp::SignedLess}));
    if (oneIn(10))
      return resize(drawFrom(Integers), 1);
    const NodeId First = drawCondition();
    if (oneIn(3))
      return withConstant(NodeOp::Xor, First, -1);
    const NodeOp Op = pick({NodeOp::And, NodeOp::Or, NodeOp::Xor});
    return binary(Op, First,
                  Op != NodeOp::Xor && oneIn(6) ? Unknown : drawCondition());
  }

  NodeId drawNode() {
    const NodeId X = drawFrom(Integers);
    const uint8_t Width = widthOf(X);
    const unsigned Promises = drawPromises();
    switch (below(12)) {
    case 0:
    case 1:
    case 2:
      return drawBinary(pick({NodeOp::Add, NodeOp::Subtract}), Promises);
    case 3:
      return binary(NodeOp::Multiply, X, drawUniform(Width), Promises);
    case 4: {
      const NodeOp Op = pick(
          {NodeOp::ShiftLeft, NodeOp::ShiftRight, NodeOp::SignedShiftRight});
      return withConstant(Op, X, below(oneIn(2) ? 4 : Width + 1),
                          Op == NodeOp::ShiftLeft ? Promises : 0);
    }
    case 5: {
      const NodeOp Op = pick({NodeOp::Divide, NodeOp::SignedDivide,
                              NodeOp::Remainder, NodeOp::SignedRemainder});
      return binary(Op, X, drawUniform(Width));
    }
    case 6:
    case 7:
      return drawBinary(
          pick({NodeOp::And, NodeOp::And, NodeOp::Or, NodeOp::Xor}));
    case 8:
      return drawBinary(pick(
          {NodeOp::Min, NodeOp::SignedMin, NodeOp::Max, NodeOp::SignedMax}));
    case 9: {
      const NodeId Condition = oneIn(8) ? Unknown : drawCondition();
      return select(Condition, X, drawOperand(Width));
    }
    case 10:
      if (Width <= 32 && oneIn(3))
        return add({NodeOp::ReverseBits, Width, X, 0, 0, 0});
      [[fallthrough]];
    default:
      return drawResize(oneIn(6) ? drawCondition() : X, Promises);
    }
  }

  NodeId drawResize(NodeId X, unsigned Promises) {
    const auto Width = pick<uint8_t>({8, 8, 32, 64});
    const bool IsSigned = oneIn(2);
    if (Width >= widthOf(X))
      Promises &= IsSigned ? 0 : abi::NoSignedWrap;
    return resize(X, Width, IsSigned, Promises);
  }

  void addNodes(unsigned Count) {
    while (Count--)
      Integers.push_back(drawNode());
  }

  void addLoop() {
    const auto Width = pick<uint8_t>({8, 32, 32, 64});
    const NodeOp Test = pick({NodeOp::IterationBelow, NodeOp::IterationAbove,
                              NodeOp::IterationUntil});
    const NodeId First = drawOperand(Width);
    const NodeId Limit = drawOperand(Width);
    const int64_t Stride = pick({1, 1, 2, 3, 4, 50});
    const bool CountsDown = (Test == NodeOp::IterationAbove) != oneIn(8);
    const NodeId Step = constant(CountsDown ? -Stride : Stride, Width);
    const NodeId Count = iteration(Test, First, Limit, Step, oneIn(2));
    const NodeId Progress =
        binary(NodeOp::Multiply, resize(Count, Width), Step);
    Integers.push_back(Count);
    Integers.push_back(binary(NodeOp::Add, First, Progress));
  }

  // A loop that doubles or halves a number.
  void addEnumeration(unsigned Depth) {
    HasEnumeration = true;
    const std::vector<NodeId> Outside = Integers;
    const NodeId Count = add({NodeOp::Enumerated, 64, 0, 0, 0, 0});
    const bool Doubles = oneIn(2);
    const NodeId Scaled =
        binary(Doubles ? NodeOp::ShiftLeft : NodeOp::ShiftRight,
               drawUniform(32), Count);
    const NodeId Limit = drawUniform(32);
    open(StepKind::Enumerate,
         Doubles ? binary(NodeOp::Less, Scaled, Limit)
                 : binary(NodeOp::Less, Limit, Scaled),
         Count);
    Integers.push_back(binary(NodeOp::Add, Scaled, drawInteger(32)));
    addSteps(Depth + 1);
    close();
    Integers = Outside;
  }

  void addClaim() {
    const int32_t Size = pick({1, 1, 2, 4, 8});
    const NodeId Index = drawInteger(64);
    const NodeId Offset =
        withConstant(NodeOp::Multiply, Index, oneIn(8) ? 1 : Size);
    NodeId Subject = Pointers[below(2)];
    if (oneIn(4))
      Subject = oneIn(2) ? constant(1 << below(9), 64)
                         : add({NodeOp::DynamicSharedSize, 64, 0, 0, 0, 0});
    const int32_t Low = pick({0, 0, 0, 0, 0, -Size, Size, 1});
    claim(Subject, Offset, Low, Low + Size, Size);
  }

  void addSteps(unsigned Depth) {
    do {
      if (Depth == 3 || oneIn(2)) {
        addClaim();
      } else if (!HasEnumeration && oneIn(6)) {
        addEnumeration(Depth);
      } else {
        const NodeId Condition = drawCondition();
        open(pick({StepKind::AssumeTrue, StepKind::AssumeFalse}), Condition);
        addSteps(Depth + 1);
        close();
      }
    } while (oneIn(3));
  }

  std::mt19937 Random;
  std::array<NodeId, 2> Pointers = {};
  std::vector<NodeId> Integers;
  bool HasEnumeration = false;
};

} // namespace cudasan::direct

#endif // CUDASAN_TEST_UNIT_HOST_RANDOMPLAN_H
