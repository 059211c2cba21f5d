// What a plan means, by running it for every thread and every iteration with
// the machine's wrapping arithmetic. It shares no code with the evaluator.

#ifndef CUDASAN_TEST_UNIT_HOST_PLANINTERPRETER_H
#define CUDASAN_TEST_UNIT_HOST_PLANINTERPRETER_H

#include "test/unit/host/PlanBuilder.h"

#include <algorithm>
#include <functional>

namespace cudasan::direct {

// One thread, in one iteration of the plan's loop. A plan may have at most one
// Iteration node and one Enumerated node.
class PlanInterpreter {
public:
  using NodeId = abi::NodeId;
  using NodeOp = abi::NodeOp;
  using Wide = __int128_t;
  using ClaimVisitor = std::function<void(const abi::PlanStep &)>;

  static void
  forEachThread(const Plan &P, const TestLaunch &Launch,
                const std::function<void(PlanInterpreter &)> &Visit) {
    const auto Volume = [](auto &Size) { return Size[0] * Size[1] * Size[2]; };
    const uint32_t Count = Volume(Launch.GridSize) * Volume(Launch.BlockSize);
    for (uint32_t Number = 0; Number < Count; ++Number) {
      PlanInterpreter Thread(P, Launch, Number);
      Thread.computeFrom(0);
      do
        Visit(Thread);
      while (Thread.advanceLoop());
    }
  }

  [[nodiscard]] Wide valueOf(NodeId Id, bool IsSigned = true) const {
    return read(Bits[Id], P.Nodes[Id].Width, IsSigned);
  }

  // Calls Visit for each claim that this thread reaches.
  void runSteps(const ClaimVisitor &Visit) {
    runSteps(0, P.Steps.size(), Visit);
  }

private:
  PlanInterpreter(const Plan &P, const TestLaunch &Launch, uint32_t Number)
      : P(P), Launch(Launch), Salt(Number), Bits(P.Nodes.size()) {
    for (size_t Axis = 0; Axis < 3; ++Axis) {
      ThreadIndex[Axis] = Number % Launch.BlockSize[Axis];
      Number /= Launch.BlockSize[Axis];
      BlockIndex[Axis] = Number % Launch.GridSize[Axis];
      Number /= Launch.GridSize[Axis];
    }
  }

  static Wide read(Wide Value, unsigned Width, bool IsSigned) {
    const Wide Period = Wide(1) << Width;
    Value &= Period - 1;
    return IsSigned && Value >= Period / 2 ? Value - Period : Value;
  }

  // Stands for poison and for loaded values. It differs between threads.
  [[nodiscard]] Wide arbitrary(NodeId Id) const {
    uint64_t Hash = (Salt << 16 | Id) * 0x9E3779B97F4A7C15;
    Hash = (Hash ^ Hash >> 31) * 0xBF58476D1CE4E5B9;
    return Hash ^ Hash >> 29;
  }

  [[nodiscard]] Wide operand(NodeId User, NodeId Id, bool IsSigned) const {
    return Id == PlanBuilder::Unknown ? arbitrary(User) & 1
                                      : valueOf(Id, IsSigned);
  }

  // Over the integers, except that a product is modulo 2^128.
  [[nodiscard]] Wide arithmetic(NodeId Id, bool IsSigned) const {
    const abi::PlanNode &N = P.Nodes[Id];
    const Wide X = valueOf(N.A, IsSigned), Y = valueOf(N.B, IsSigned);
    switch (N.Op) {
    case NodeOp::Add:
      return X + Y;
    case NodeOp::Subtract:
      return X - Y;
    case NodeOp::Multiply:
      return Wide(__uint128_t(X) * __uint128_t(Y));
    case NodeOp::ShiftLeft:
      return Wide(__uint128_t(X) << valueOf(N.B, false));
    default:
      return X;
    }
  }

  // The compiler exploits a promise by widening, which it cannot do to 64 bits.
  [[nodiscard]] bool breaksPromise(NodeId Id) const {
    const abi::PlanNode &N = P.Nodes[Id];
    const auto Wraps = [&](bool IsSigned) {
      const Wide Exact = arithmetic(Id, IsSigned);
      return Exact != read(Exact, N.Width, IsSigned);
    };
    return N.Width < 64 && (((N.Value & abi::NoSignedWrap) && Wraps(true)) ||
                            ((N.Value & abi::NoUnsignedWrap) && Wraps(false)));
  }

  [[nodiscard]] Wide computeOperation(NodeId Id) const {
    const abi::PlanNode &N = P.Nodes[Id];
    const Wide X = operand(Id, N.A, true), Y = operand(Id, N.B, true);
    const Wide U = operand(Id, N.A, false), V = operand(Id, N.B, false);
    // clang-format off
    switch (N.Op) {
    case NodeOp::SignExtend:       return X;
    case NodeOp::ZeroExtend:       return N.Value && X < 0 ? arbitrary(Id) : U;
    case NodeOp::ShiftLeft:
      if (V >= N.Width)
        return arbitrary(Id);
      [[fallthrough]];
    case NodeOp::Truncate:
    case NodeOp::Add:
    case NodeOp::Subtract:
    case NodeOp::Multiply:         return breaksPromise(Id) ? arbitrary(Id) : arithmetic(Id, true);
    case NodeOp::ShiftRight:       return V < N.Width ? U >> V : arbitrary(Id);
    case NodeOp::SignedShiftRight: return V < N.Width ? X >> V : arbitrary(Id);
    case NodeOp::Divide:           return V ? U / V : arbitrary(Id);
    case NodeOp::SignedDivide:     return Y ? X / Y : arbitrary(Id);
    case NodeOp::Remainder:        return V ? U % V : arbitrary(Id);
    case NodeOp::SignedRemainder:  return Y ? X % Y : arbitrary(Id);
    case NodeOp::And:              return U & V;
    case NodeOp::Or:               return U | V;
    case NodeOp::Xor:              return U ^ V;
    case NodeOp::Min:              return std::min(U, V);
    case NodeOp::SignedMin:        return std::min(X, Y);
    case NodeOp::Max:              return std::max(U, V);
    case NodeOp::SignedMax:        return std::max(X, Y);
    case NodeOp::Equal:            return U == V;
    case NodeOp::Less:             return U < V;
    case NodeOp::SignedLess:       return X < Y;
    case NodeOp::Select:           return valueOf(U ? N.B : N.C);
    case NodeOp::ReverseBits:      return reverse(U, N.Width);
    default:                       return arbitrary(Id);
    }
    // clang-format on
  }

  static Wide reverse(Wide Value, unsigned Width) {
    Wide Reversed = 0;
    for (unsigned Bit = 0; Bit < Width; ++Bit)
      Reversed = Reversed << 1 | (Value >> Bit & 1);
    return Reversed;
  }

  [[nodiscard]] Wide compute(NodeId Id) const {
    const abi::PlanNode &N = P.Nodes[Id];
    // clang-format off
    switch (N.Op) {
    case NodeOp::Constant:          return N.Value;
    case NodeOp::Parameter:         return Launch.Values[N.A];
    case NodeOp::Pointer:           return Launch.Values[N.A] != 0;
    case NodeOp::ThreadIndex:       return ThreadIndex[N.Value];
    case NodeOp::BlockIndex:        return BlockIndex[N.Value];
    case NodeOp::BlockSize:         return Launch.BlockSize[N.Value];
    case NodeOp::GridSize:          return Launch.GridSize[N.Value];
    case NodeOp::DynamicSharedSize: return Launch.DynamicSharedSize;
    case NodeOp::IterationBelow:
    case NodeOp::IterationAbove:
    case NodeOp::IterationUntil:    return Iteration;
    case NodeOp::Enumerated:        return Enumerated;
    default:                        return computeOperation(Id);
    }
    // clang-format on
  }

  // A node's operands come before it.
  void computeFrom(NodeId First) {
    for (size_t Id = First; Id < Bits.size(); ++Id)
      Bits[Id] = uint64_t(compute(Id));
  }

  [[nodiscard]] bool passesLoopTest(const abi::PlanNode &Loop) const {
    const unsigned Width = P.Nodes[Loop.A].Width;
    const bool IsSigned = Loop.Value & abi::ReadAsSigned;
    const Wide Tested =
        read(valueOf(Loop.A) + valueOf(Loop.C) * Iteration, Width, IsSigned);
    const Wide Limit = valueOf(Loop.B, IsSigned);
    if (Loop.Op == NodeOp::IterationUntil)
      return read(Tested - Limit, Width, false) != 0;
    return Loop.Op == NodeOp::IterationBelow ? Tested < Limit : Tested > Limit;
  }

  // Returns false after the last iteration. A long loop is cut short, but not
  // before an 8-bit counter has wrapped.
  bool advanceLoop() {
    const auto Loop =
        std::find_if(P.Nodes.begin(), P.Nodes.end(), [](const auto &N) {
          return N.Op >= NodeOp::IterationBelow &&
                 N.Op <= NodeOp::IterationUntil;
        });
    if (Loop == P.Nodes.end() || !passesLoopTest(*Loop))
      return false;
    if (++Iteration == (P.Nodes[Loop->A].Width == 8 ? 260 : 24))
      return false;
    computeFrom(Loop - P.Nodes.begin());
    return true;
  }

  void runSteps(size_t Begin, size_t End, const ClaimVisitor &Visit) {
    for (size_t Index = Begin; Index < End; Index = P.Steps[Index].End) {
      const abi::PlanStep &S = P.Steps[Index];
      if (S.Kind == abi::StepKind::Enumerate) {
        runEnumeration(Index, Visit);
      } else if (S.Kind == abi::StepKind::AssumeTrue ||
                 S.Kind == abi::StepKind::AssumeFalse) {
        if ((valueOf(S.Node) != 0) == (S.Kind == abi::StepKind::AssumeTrue))
          runSteps(Index + 1, S.End, Visit);
      } else {
        Visit(S);
      }
    }
  }

  void runEnumeration(size_t Index, const ClaimVisitor &Visit) {
    const abi::PlanStep &S = P.Steps[Index];
    // More than the prover tries.
    constexpr int64_t MaxIterations = 70;
    Enumerated = 0;
    do {
      computeFrom(S.Subject);
      runSteps(Index + 1, S.End, Visit);
    } while (valueOf(S.Node) != 0 && ++Enumerated < MaxIterations);
  }

  const Plan &P;
  const TestLaunch &Launch;
  const uint64_t Salt;
  std::array<uint32_t, 3> ThreadIndex = {}, BlockIndex = {};
  int64_t Iteration = 0, Enumerated = 0;
  std::vector<uint64_t> Bits;
};

} // namespace cudasan::direct

#endif // CUDASAN_TEST_UNIT_HOST_PLANINTERPRETER_H
