// Turns a plan's nodes into linear forms, for all the threads of one launch.
//
// A node's form equals its value modulo its width, which sums and products
// preserve. Any other use must first show that the form does not wrap. A node
// that may break the compiler's promise not to wrap has no known value.

#ifndef CUDASAN_HOST_DIRECT_EVALUATOR_H
#define CUDASAN_HOST_DIRECT_EVALUATOR_H

#include "runtime/abi/Direct.h"
#include "runtime/host/direct/LinearSystem.h"

#include <array>
#include <cstddef>
#include <optional>

namespace cudasan::direct {

struct LaunchFacts {
  std::array<uint32_t, 3> GridSize, BlockSize;
  size_t DynamicSharedSize;
  void *const *Arguments;

  // The value of a Parameter node, or for a Pointer node whether it is not
  // null.
  int64_t read(const abi::PlanNode &N) const;
  uint64_t pointerAt(abi::ParameterField Field) const;
};

class Evaluator {
public:
  // Whatever is assumed or evaluated while the scope lives is forgotten
  // afterwards.
  class Scope {
  public:
    explicit Scope(Evaluator &Owner);
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    Evaluator &Owner;
    const LinearSystem::Mark Facts;
    const size_t Evaluated, Divisions;
  };

  Evaluator(const std::vector<abi::PlanNode> &Nodes, const LaunchFacts &Launch,
            LinearSystem &System);

  Form formOf(abi::NodeId Id);
  void set(abi::NodeId Id, Form F);
  // Returns false if no thread can find that the condition has the value
  // IsTrue.
  bool assume(abi::NodeId Condition, bool IsTrue);
  bool mayBe(abi::NodeId Condition, bool IsTrue);

private:
  struct Division {
    Form Dividend;
    int64_t Divisor;
    bool IsRemainder;
    Form Result;
  };

  // These return a form that equals the node's value itself, not only modulo
  // its width, or else an unknown form.
  Form exactly(abi::NodeId Id, bool IsSigned);
  Form unwrap(const Form &F, unsigned Width, bool IsSigned);
  bool fits(const Form &F, unsigned Width, bool IsSigned);
  bool keepsPromises(const abi::PlanNode &N);

  Form evaluate(const abi::PlanNode &N);
  Form evaluateModular(const abi::PlanNode &N);
  Form evaluateIteration(const abi::PlanNode &N);
  Form evaluateShift(const abi::PlanNode &N);
  Form evaluateDivision(const abi::PlanNode &N, bool IsSigned,
                        bool IsRemainder);
  Form evaluateBits(const abi::PlanNode &N);
  Form evaluateReversal(const abi::PlanNode &N);
  Form evaluateMin(const abi::PlanNode &N, bool IsSigned, int64_t Direction);
  Form evaluateSelect(const abi::PlanNode &N);
  Form evaluateCondition(abi::NodeId Id);
  bool isThreadIndex(const Form &F) const;
  Form divide(const Form &Dividend, int64_t Divisor, bool IsRemainder);
  Form between(int64_t Lowest, int64_t Highest, int64_t Stride);

  bool assumeEqual(const abi::PlanNode &N, bool IsTrue);
  bool assumeLess(const abi::PlanNode &N, bool IsTrue);
  bool assumeEither(const abi::PlanNode &N, bool IsTrue);

  const std::vector<abi::PlanNode> &Nodes;
  const LaunchFacts &Launch;
  LinearSystem &System;
  std::array<Form, 3> BlockIndex, ThreadIndex;
  std::vector<std::optional<Form>> Forms;
  std::vector<abi::NodeId> Evaluated;
  std::vector<Division> Divisions;
};

} // namespace cudasan::direct

#endif // CUDASAN_HOST_DIRECT_EVALUATOR_H
