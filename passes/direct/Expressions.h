// Describes a kernel's integers and addresses as nodes that the host can
// evaluate (see runtime/abi/Direct.h).

#ifndef CUDASAN_PASSES_DIRECT_EXPRESSIONS_H
#define CUDASAN_PASSES_DIRECT_EXPRESSIONS_H

#include "passes/access/Address.h"
#include "runtime/abi/Direct.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

#include <map>

namespace cudasan::direct {

// Where V lies among its kernel's arguments, if V is an argument or a field of
// one.
std::optional<abi::ParameterField> fieldOf(llvm::Value &V);

// The set of abi::Promise that V's flags make.
unsigned promisesOf(const llvm::Value &V);

struct Place {
  // A pointer among the arguments, or a static object.
  llvm::Value *Root;
  abi::NodeId Offset;
  int64_t Constant;
};

// A loop that doubles or halves a number, so the host can try each iteration.
struct Enumeration {
  abi::NodeId Iteration, Continues;
};

class Expressions {
public:
  static constexpr abi::NodeId Unknown = 0;

  Expressions(const llvm::LoopInfo &LI, const llvm::DominatorTree &DT);

  // Returns Unknown unless the host can be expected to bound V closely. Only a
  // condition may have unknown parts.
  abi::NodeId of(llvm::Value *V);
  abi::NodeId offsetOf(const Address &A);
  std::optional<Place> placeOf(llvm::Value *Pointer);
  std::optional<Enumeration> enumerationOf(const llvm::Loop &L);

  abi::NodeId constant(int64_t Value, unsigned Width = 64);
  abi::NodeId pointer(abi::ParameterField Field);
  abi::NodeId dynamicSharedSize();
  // Promises is a set of abi::Promise.
  abi::NodeId combine(abi::NodeOp Op, abi::NodeId A, abi::NodeId B,
                      unsigned Promises = 0);

  // Whether the node is the same in all threads, within one iteration of each
  // enumerated loop.
  bool isUniform(abi::NodeId Id) const { return Traits[Id].IsUniform; }
  // Whether the node is known, and Block is in every enumerated loop that the
  // node depends on.
  bool isDefinedIn(abi::NodeId Id, const llvm::BasicBlock &Block) const;
  llvm::ArrayRef<abi::PlanNode> nodes() const { return Nodes; }

private:
  struct NodeTraits {
    bool IsUniform = true;
    llvm::SmallVector<const llvm::Loop *, 1> Loops;
  };
  // A loop's phi, plus a distance that the loop does not change.
  struct Shifted {
    llvm::PHINode *Phi;
    abi::NodeId Distance;
  };

  abi::NodeId add(const abi::PlanNode &N, NodeTraits T);
  abi::NodeId operation(abi::PlanNode N, unsigned OperandCount);
  abi::NodeId resize(abi::NodeId Id, unsigned Width, bool IsSigned = true,
                     unsigned Promises = 0);
  abi::NodeId totalOffset(const Place &P);

  abi::NodeId translate(llvm::Value &V);
  abi::NodeId ofBinary(llvm::BinaryOperator &I);
  abi::NodeId ofCall(llvm::CallInst &Call);
  abi::NodeId ofNullTest(llvm::Value *Pointer);
  abi::NodeId ofComparison(llvm::ICmpInst &Compare);
  abi::NodeId ofSelect(llvm::Value *Condition, llvm::Value *IfTrue,
                       llvm::Value *IfFalse);
  abi::NodeId ofPhi(llvm::PHINode &Phi);
  std::optional<Place> placeOfInteger(llvm::Value *Address, unsigned Space);
  std::optional<Place> placeOfBase(llvm::Value *Base);

  // The remaining methods are in Inductions.cpp.
  abi::NodeId ofInduction(llvm::PHINode &Phi, const llvm::Loop &L);
  abi::NodeId ofRingCounter(llvm::PHINode &Phi, const llvm::Loop &L,
                            uint64_t Stages, int64_t Steps);
  abi::NodeId ofRingStep(llvm::Value &V);
  std::optional<Place> placeOfInduction(llvm::PHINode &Phi,
                                        const llvm::Loop &L);
  // A node that may equal either of two constants.
  abi::NodeId either(abi::NodeId X, abi::NodeId Y);
  abi::NodeId progressOf(llvm::PHINode &Phi, const llvm::Loop &L);
  abi::NodeId stepOf(llvm::PHINode &Phi, const llvm::Loop &L);
  std::optional<Shifted> splitOffPhi(llvm::Value *V, const llvm::Loop &L);
  abi::NodeId iterationOf(const llvm::Loop &L);
  abi::NodeId iterationWhile(llvm::Value *Condition, bool IsTrue,
                             const llvm::Loop &L);
  abi::NodeId iterationWhile(llvm::CmpInst::Predicate Holds,
                             llvm::Value *Tested, llvm::Value *Limit,
                             const llvm::Loop &L);
  bool isEnumerable(const llvm::Loop &L);

  const llvm::LoopInfo &LI;
  const llvm::DominatorTree &DT;
  std::vector<abi::PlanNode> Nodes;
  std::vector<NodeTraits> Traits;
  std::map<std::array<int64_t, 6>, abi::NodeId> Numbers;
  llvm::DenseMap<const llvm::Value *, abi::NodeId> Translated;
  llvm::DenseMap<const llvm::Loop *, abi::NodeId> Iterations;
  unsigned Depth = 0;
};

} // namespace cudasan::direct

#endif // CUDASAN_PASSES_DIRECT_EXPRESSIONS_H
