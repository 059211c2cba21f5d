#include "runtime/host/direct/Proof.h"

#include <algorithm>
#include <cstring>

using namespace cudasan;
using namespace cudasan::direct;
using abi::NodeOp;
using abi::PlanStep;
using abi::StepKind;

// This much work takes some milliseconds.
constexpr uint64_t MostProofWork = 100'000;
// Only loops that double or halve a number are enumerated.
constexpr int64_t MostEnumerated = 64;

template <class T>
static bool take(std::string_view &Bytes, std::vector<T> &Items, size_t Count) {
  if (Bytes.size() < Count * sizeof(T))
    return false;
  Items.resize(Count);
  Bytes.remove_prefix(
      Bytes.copy(reinterpret_cast<char *>(Items.data()), Count * sizeof(T)));
  return true;
}

std::optional<Plan> Plan::parse(std::string_view Bytes) {
  std::vector<abi::PlanHeader> Header;
  Plan P;
  if (take(Bytes, Header, 1) && take(Bytes, P.Nodes, Header[0].NodeCount) &&
      take(Bytes, P.Steps, Header[0].StepCount) &&
      take(Bytes, P.GivenBounds, Header[0].BoundsCount) &&
      take(Bytes, P.Premises, Header[0].PremiseCount)) {
    P.HasChecks = Header[0].HasChecks;
    return P;
  }
  return std::nullopt;
}

// Whether the node follows from the grid's size and the arguments alone.
static bool isSameInLaunch(const Plan &P, abi::NodeId Id, unsigned Depth = 4) {
  const abi::PlanNode &N = P.Nodes[Id];
  if (N.Op == NodeOp::Add || N.Op == NodeOp::Subtract)
    return Depth && isSameInLaunch(P, N.A, Depth - 1) &&
           isSameInLaunch(P, N.B, Depth - 1);
  return N.Op == NodeOp::Constant || N.Op == NodeOp::Parameter ||
         N.Op == NodeOp::GridSize;
}

// The conditions by which the block at a grid's edge chooses a value of its
// own, such as a shorter tile. One bound for all blocks would be too wide.
static std::vector<abi::NodeId> findEdgeTests(const Plan &P) {
  constexpr size_t MostTests = 3;
  std::vector<abi::NodeId> Tests;
  for (const abi::PlanNode &Choice : P.Nodes) {
    if (Choice.Op != NodeOp::Select || Tests.size() == MostTests ||
        std::count(Tests.begin(), Tests.end(), Choice.A))
      continue;
    const abi::PlanNode &Test = P.Nodes[Choice.A];
    const auto Compares = [&P](abi::NodeId Index, abi::NodeId Edge) {
      return P.Nodes[Index].Op == NodeOp::BlockIndex && isSameInLaunch(P, Edge);
    };
    if (Test.Op == NodeOp::Equal &&
        (Compares(Test.A, Test.B) || Compares(Test.B, Test.A)))
      Tests.push_back(Choice.A);
  }
  return Tests;
}

namespace {
class Prover {
public:
  Prover(const Plan &P, const LaunchFacts &Launch)
      : P(P), System(MostProofWork), Values(P.Nodes, Launch, System) {}

  Proof run() {
    const bool Holds = followCases(findEdgeTests(P), 0);
    return {Holds ? std::nullopt : std::optional(Latest), std::move(Reaches),
            System.work()};
  }

private:
  bool followCases(const std::vector<abi::NodeId> &Tests, size_t Next);
  bool followSteps(size_t Begin, size_t End);
  bool enumerate(size_t Index);
  bool claim(const PlanStep &S);

  const Plan &P;
  LinearSystem System;
  Evaluator Values;
  std::vector<Reach> Reaches;
  size_t Latest = 0;
};
} // namespace

bool Prover::claim(const PlanStep &S) {
  const Form First = Values.formOf(S.Node) + S.Low;
  const Form End = First + (S.High - S.Low);
  if (!End.isKnown() || (First.stride() | First.Constant) % S.Alignment != 0)
    return false;
  if (S.Kind == StepKind::ClaimInVariable)
    return System.isAtLeast(First, 0) &&
           System.isAtMost(End - Values.formOf(S.Subject), 0);

  const abi::PlanNode &Pointer = P.Nodes[S.Subject];
  const Reach Own = {{Pointer.A, uint32_t(Pointer.Value)},
                     System.lowest(First),
                     System.highest(End),
                     S.Alignment};
  auto Same = std::find_if(Reaches.begin(), Reaches.end(),
                           [&](Reach &R) { return R.Root == Own.Root; });
  if (Same == Reaches.end())
    Same = Reaches.insert(Same, Own);
  *Same = {Own.Root, std::min(Same->Low, Own.Low),
           std::max(Same->High, Own.High),
           std::max(Same->Alignment, Own.Alignment)};
  return Own.Low != -Unbounded && Own.High != Unbounded;
}

bool Prover::enumerate(size_t Index) {
  const PlanStep &S = P.Steps[Index];
  for (int64_t Iteration = 0; Iteration < MostEnumerated; ++Iteration) {
    const Evaluator::Scope Once(Values);
    Values.set(S.Subject, Iteration);
    if (!followSteps(Index + 1, S.End))
      return false;
    if (!Values.mayBe(S.Node, true))
      return true;
  }
  return false;
}

bool Prover::followSteps(size_t Begin, size_t End) {
  for (size_t Index = Begin; Index < End; Index = P.Steps[Index].End) {
    const PlanStep &S = P.Steps[Latest = Index];
    if (S.Kind == StepKind::Enumerate) {
      if (!enumerate(Index))
        return false;
    } else if (S.Kind == StepKind::AssumeTrue ||
               S.Kind == StepKind::AssumeFalse) {
      const Evaluator::Scope Branch(Values);
      if (Values.assume(S.Node, S.Kind == StepKind::AssumeTrue) &&
          !followSteps(Index + 1, S.End))
        return false;
    } else if (!claim(S)) {
      return false;
    }
  }
  return true;
}

bool Prover::followCases(const std::vector<abi::NodeId> &Tests, size_t Next) {
  if (Next == Tests.size())
    return followSteps(0, P.Steps.size());
  for (const bool IsTrue : {true, false}) {
    const Evaluator::Scope Case(Values);
    if (Values.assume(Tests[Next], IsTrue) && !followCases(Tests, Next + 1))
      return false;
  }
  return true;
}

Proof direct::prove(const Plan &P, const LaunchFacts &Launch) {
  return Prover(P, Launch).run();
}
