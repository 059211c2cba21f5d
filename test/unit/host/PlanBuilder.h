// Writes direct-launch plans, and launches to try them on.

#ifndef CUDASAN_TEST_UNIT_HOST_PLANBUILDER_H
#define CUDASAN_TEST_UNIT_HOST_PLANBUILDER_H

#include "runtime/host/direct/Proof.h"

namespace cudasan::direct {

// Of a kernel (char *, char *, int64_t, int64_t, int64_t). A narrower parameter
// is the low bytes of one of these.
struct TestLaunch {
  static constexpr unsigned PointerCount = 2, NumberCount = 3;

  std::array<uint32_t, 3> GridSize = {1, 1, 1}, BlockSize = {1, 1, 1};
  size_t DynamicSharedSize = 0;
  std::array<int64_t, PointerCount + NumberCount> Values = {1, 1};

  void setNumber(unsigned Index, int64_t Value) {
    Values[PointerCount + Index] = Value;
  }

  // The result points into this object.
  LaunchFacts facts() {
    for (size_t I = 0; I < Values.size(); ++I)
      Addresses[I] = &Values[I];
    return {GridSize, BlockSize, DynamicSharedSize, Addresses.data()};
  }

private:
  std::array<void *, PointerCount + NumberCount> Addresses = {};
};

class PlanBuilder {
public:
  using NodeId = abi::NodeId;
  using NodeOp = abi::NodeOp;
  using StepKind = abi::StepKind;

  // As in the pass's plans, it is node 0 and has one bit.
  static constexpr NodeId Unknown = 0;

  [[nodiscard]] uint8_t widthOf(NodeId Id) const {
    return Built.Nodes[Id].Width;
  }

  NodeId add(const abi::PlanNode &N) {
    Built.Nodes.push_back(N);
    return Built.Nodes.size() - 1;
  }

  NodeId constant(int64_t Value, uint8_t Width = 32) {
    return add({NodeOp::Constant, Width, 0, 0, 0, Value});
  }

  NodeId pointer(NodeId Index) {
    return add({NodeOp::Pointer, 64, Index, 0, 0, 0});
  }

  NodeId number(unsigned Index, uint8_t Width = 32) {
    const auto Parameter = NodeId(TestLaunch::PointerCount + Index);
    return add({NodeOp::Parameter, Width, Parameter, 0, 0, 0});
  }

  // threadIdx, blockIdx, blockDim or gridDim.
  NodeId builtin(NodeOp Op, unsigned Axis = 0) {
    return add({Op, 32, 0, 0, 0, Axis});
  }

  NodeId binary(NodeOp Op, NodeId X, NodeId Y, unsigned Promises = 0) {
    const bool Compares = Op >= NodeOp::Equal && Op <= NodeOp::SignedLess;
    return add({Op, Compares ? uint8_t(1) : widthOf(X), X, Y, 0, Promises});
  }

  NodeId withConstant(NodeOp Op, NodeId X, int64_t Y, unsigned Promises = 0) {
    return binary(Op, X, constant(Y, widthOf(X)), Promises);
  }

  NodeId resize(NodeId X, uint8_t Width, bool IsSigned = true,
                unsigned Promises = 0) {
    const NodeOp Extension = IsSigned ? NodeOp::SignExtend : NodeOp::ZeroExtend;
    return add({Width < widthOf(X) ? NodeOp::Truncate : Extension, Width, X, 0,
                0, Promises});
  }

  NodeId select(NodeId Condition, NodeId X, NodeId Y) {
    return add({NodeOp::Select, widthOf(X), Condition, X, Y, 0});
  }

  // blockIdx.x * blockDim.x + threadIdx.x
  NodeId globalIndex() {
    const NodeId Block = builtin(NodeOp::BlockIndex);
    const NodeId First =
        binary(NodeOp::Multiply, Block, builtin(NodeOp::BlockSize));
    return binary(NodeOp::Add, First, builtin(NodeOp::ThreadIndex));
  }

  // Of a loop that goes on while First + Step * iteration passes the test.
  NodeId iteration(NodeOp Test, NodeId First, NodeId Limit, NodeId Step,
                   bool IsSigned = true) {
    return add({Test, 64, First, resize(Limit, 64, IsSigned), Step,
                IsSigned ? abi::ReadAsSigned : abi::ReadAsUnsigned});
  }

  // The steps up to the matching close() are inside this one.
  void open(StepKind Kind, NodeId Condition, NodeId Subject = 0) {
    OpenSteps.push_back(Built.Steps.size());
    Built.Steps.push_back({Kind, 0, Condition, Subject, 0, 0, 0});
  }

  void close() {
    Built.Steps[OpenSteps.back()].End = Built.Steps.size();
    OpenSteps.pop_back();
  }

  // Subject is a pointer, or else the size of a variable.
  void claim(NodeId Subject, NodeId Offset, int32_t Low, int32_t High,
             uint8_t Alignment = 1) {
    const StepKind Kind = Built.Nodes[Subject].Op == NodeOp::Pointer
                              ? StepKind::ClaimInAllocation
                              : StepKind::ClaimInVariable;
    Built.Steps.push_back({Kind, Alignment, Offset, Subject,
                           uint16_t(Built.Steps.size() + 1), Low, High});
  }

  Plan Built = {{{NodeOp::Unknown, 1, 0, 0, 0, 0}}, {}, {}};

private:
  std::vector<size_t> OpenSteps;
};

} // namespace cudasan::direct

#endif // CUDASAN_TEST_UNIT_HOST_PLANBUILDER_H
