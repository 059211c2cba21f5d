// Tests a plan's proof obligations (see runtime/abi/Direct.h) against one
// launch.

#ifndef CUDASAN_HOST_DIRECT_PROOF_H
#define CUDASAN_HOST_DIRECT_PROOF_H

#include "runtime/host/direct/Evaluator.h"

#include <string_view>

namespace cudasan::direct {

struct Plan {
  std::vector<abi::PlanNode> Nodes;
  std::vector<abi::PlanStep> Steps;
  std::vector<abi::ParameterField> GivenBounds;
  // See abi::PlanHeader.
  bool HasChecks = true;
  std::vector<abi::Premise> Premises = {};

  static std::optional<Plan> parse(std::string_view Bytes);
};

// The bytes that the unchecked accesses reach from a pointer, and the alignment
// they need.
struct Reach {
  abi::ParameterField Root;
  int64_t Low, High;
  uint64_t Alignment;
};

// A proof holds for any launch with the same shape and integer arguments, whose
// pointer arguments are null in the same places.
struct Proof {
  // If no step failed, the obligations are met if each reach lies in its
  // allocation.
  std::optional<size_t> FailedStep;
  std::vector<Reach> Reaches;
  uint64_t Work;
};

Proof prove(const Plan &P, const LaunchFacts &Launch);

} // namespace cudasan::direct

#endif // CUDASAN_HOST_DIRECT_PROOF_H
