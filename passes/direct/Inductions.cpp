// How Expressions describes the values that change as a loop goes round.

#include "passes/direct/Expressions.h"
#include "passes/support/RingCounters.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;
using namespace cudasan::direct;
using abi::NodeId;
using abi::NodeOp;

// Loads of a struct argument count as invariant, since the optimizer does not
// hoist them.
static bool isInvariant(Value *V, const Loop &L, unsigned Levels = 4) {
  if (L.isLoopInvariant(V) || fieldOf(*V))
    return true;
  return Levels && isa<BinaryOperator, CastInst>(V) &&
         all_of(cast<User>(V)->operand_values(), [&](Value *Operand) {
           return isInvariant(Operand, L, Levels - 1);
         });
}

static bool hasOneWayInAndRound(const Loop &L) {
  return L.getLoopPredecessor() && L.getLoopLatch();
}

static Value *startOf(PHINode &Phi, const Loop &L) {
  return Phi.getIncomingValueForBlock(L.getLoopPredecessor());
}

static Value *nextOf(PHINode &Phi, const Loop &L) {
  return Phi.getIncomingValueForBlock(L.getLoopLatch());
}

// If the phi is shifted or divided by a constant each time round, that step.
static BinaryOperator *scalingOf(PHINode &Phi, const Loop &L) {
  auto *Step = dyn_cast<BinaryOperator>(nextOf(Phi, L));
  return Step && (match(Step, m_Shift(m_Specific(&Phi), m_ConstantInt())) ||
                  match(Step, m_SDiv(m_Specific(&Phi), m_Power2())))
             ? Step
             : nullptr;
}

// The branches that every iteration but the last gets past, the latch's first.
static SmallVector<BranchInst *> exitTestsOf(const Loop &L,
                                             const DominatorTree &DT) {
  SmallVector<BranchInst *> Tests;
  for (const DomTreeNode *Node = DT[L.getLoopLatch()];
       Node && L.contains(Node->getBlock()); Node = Node->getIDom())
    if (auto *Branch = dyn_cast<BranchInst>(Node->getBlock()->getTerminator());
        Branch && L.isLoopExiting(Node->getBlock()))
      Tests.push_back(Branch);
  return Tests;
}

static ICmpInst *scaledTestOf(BranchInst &Branch, const Loop &L) {
  auto *Compare = dyn_cast<ICmpInst>(Branch.getCondition());
  if (!Compare)
    return nullptr;
  for (PHINode &Phi : L.getHeader()->phis())
    if (BinaryOperator *Next = scalingOf(Phi, L))
      for (const unsigned Side : {0, 1})
        if (is_contained<Value *>({&Phi, Next}, Compare->getOperand(Side)) &&
            isInvariant(Compare->getOperand(1 - Side), L))
          return Compare;
  return nullptr;
}

bool Expressions::isEnumerable(const Loop &L) {
  return hasOneWayInAndRound(L) &&
         any_of(exitTestsOf(L, DT),
                [&L](BranchInst *Test) { return scaledTestOf(*Test, L); });
}

std::optional<Enumeration> Expressions::enumerationOf(const Loop &L) {
  if (!isEnumerable(L))
    return std::nullopt;
  for (BranchInst *Branch : exitTestsOf(L, DT))
    if (ICmpInst *Test = scaledTestOf(*Branch, L)) {
      NodeId Continues = of(Test);
      if (!L.contains(Branch->getSuccessor(0)))
        Continues = combine(NodeOp::Xor, Continues, constant(-1, 1));
      if (isUniform(Continues))
        return Enumeration{iterationOf(L), Continues};
    }
  return Enumeration{Unknown, Unknown};
}

std::optional<Expressions::Shifted> Expressions::splitOffPhi(Value *V,
                                                             const Loop &L) {
  NodeId Distance = Unknown;
  Value *X = nullptr, *Y = nullptr;
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    if (Phi->getParent() != L.getHeader())
      return std::nullopt;
    return Shifted{Phi, constant(0)};
  }
  if (isa<GetElementPtrInst>(V)) {
    const Address A = Address::of(V, L.getHeader()->getDataLayout());
    if (A.Base == V || !all_of(A.Terms, [&L](const Address::Term &T) {
          return isInvariant(T.Index, L);
        }))
      return std::nullopt;
    X = A.Base;
    Distance = totalOffset({nullptr, offsetOf(A), A.Constant});
  } else if (match(V, m_AddLike(m_Value(X), m_Value(Y)))) {
    if (isInvariant(X, L))
      std::swap(X, Y);
    Distance = isInvariant(Y, L) ? resize(of(Y), 64) : Unknown;
  } else if (match(V, m_Sub(m_Value(X), m_Value(Y))) && isInvariant(Y, L)) {
    Distance = combine(NodeOp::Multiply, resize(of(Y), 64), constant(-1));
  } else if (match(V, m_Trunc(m_Value(X)))) {
    Distance = constant(0);
  }
  std::optional<Shifted> Rest =
      Distance == Unknown ? std::nullopt : splitOffPhi(X, L);
  if (Rest)
    Rest->Distance = combine(NodeOp::Add, Rest->Distance, Distance);
  return Rest;
}

// What the phi gains in each iteration. It is 64 bits wide, of which only the
// phi's own width counts.
NodeId Expressions::stepOf(PHINode &Phi, const Loop &L) {
  const std::optional<Shifted> Next =
      hasOneWayInAndRound(L) ? splitOffPhi(nextOf(Phi, L), L) : std::nullopt;
  return Next && Next->Phi == &Phi && isUniform(Next->Distance) ? Next->Distance
                                                                : Unknown;
}

NodeId Expressions::progressOf(PHINode &Phi, const Loop &L) {
  const NodeId Step = stepOf(Phi, L);
  return Step == Unknown ? Unknown
                         : combine(NodeOp::Multiply, iterationOf(L), Step);
}

NodeId Expressions::either(NodeId X, NodeId Y) {
  if (Nodes[X].Op != NodeOp::Constant || Nodes[Y].Op != NodeOp::Constant)
    return Unknown;
  const auto Distinct = int64_t(Nodes.size());
  return add({NodeOp::Select, Nodes[X].Width, Unknown, X, Y, Distinct},
             {false, {}});
}

std::optional<Place> Expressions::placeOfInduction(PHINode &Phi,
                                                   const Loop &L) {
  std::optional<Place> Start =
      hasOneWayInAndRound(L) ? placeOf(startOf(Phi, L)) : std::nullopt;
  if (!Start)
    return std::nullopt;
  if (!L.isLoopInvariant(nextOf(Phi, L))) {
    Start->Offset = combine(NodeOp::Add, Start->Offset, progressOf(Phi, L));
    return Start;
  }
  const std::optional<Place> Next = placeOf(nextOf(Phi, L));
  if (!Next || Next->Root != Start->Root || Next->Offset != Start->Offset)
    return std::nullopt;
  const NodeId First = constant(Start->Constant);
  const NodeId Chosen = either(First, constant(Next->Constant));
  return Place{Start->Root, combine(NodeOp::Add, Start->Offset, Chosen), 0};
}

// The counter's value once it has taken Steps more in the current iteration.
NodeId Expressions::ofRingCounter(PHINode &Phi, const Loop &L, uint64_t Stages,
                                  int64_t Steps) {
  const auto *Start = dyn_cast<ConstantInt>(startOf(Phi, L));
  if (!Start || Start->getSExtValue() + Steps < 0 ||
      Start->getSExtValue() >= int64_t(Stages))
    return Unknown;
  const NodeId Count = combine(NodeOp::Add, iterationOf(L),
                               constant(Start->getSExtValue() + Steps));
  return resize(combine(NodeOp::Remainder, Count, constant(int64_t(Stages))),
                Start->getBitWidth());
}

NodeId Expressions::ofRingStep(Value &V) {
  const std::optional<RingStep> Step = asRingStep(&V);
  auto *Phi = Step ? dyn_cast<PHINode>(Step->Before) : nullptr;
  if (!Phi || !LI.isLoopHeader(Phi->getParent()))
    return Unknown;
  const Loop &L = *LI.getLoopFor(Phi->getParent());
  return hasOneWayInAndRound(L) && nextOf(*Phi, L) == &V
             ? ofRingCounter(*Phi, L, Step->Stages, /*Steps=*/1)
             : Unknown;
}

NodeId Expressions::ofInduction(PHINode &Phi, const Loop &L) {
  if (!hasOneWayInAndRound(L))
    return Unknown;
  const unsigned Width = Phi.getType()->getIntegerBitWidth();
  const NodeId Start = of(startOf(Phi, L));
  // The optimizer's form of a loop with two iterations.
  if (isa<ConstantInt>(startOf(Phi, L)) && isa<ConstantInt>(nextOf(Phi, L)) &&
      Width > 1)
    return either(Start, of(nextOf(Phi, L)));
  if (const std::optional<RingStep> Step = asRingStep(nextOf(Phi, L));
      Step && Step->Before == &Phi)
    return ofRingCounter(Phi, L, Step->Stages, /*Steps=*/0);
  const BinaryOperator *Scaling = scalingOf(Phi, L);
  // The optimizer widens a counter whose steps promise not to wrap.
  if (!Scaling && (promisesOf(*nextOf(Phi, L)) & abi::NoSignedWrap))
    return resize(combine(NodeOp::Add, resize(Start, 64), progressOf(Phi, L)),
                  Width, /*IsSigned=*/true, abi::NoSignedWrap);
  if (!Scaling)
    return combine(NodeOp::Add, Start, resize(progressOf(Phi, L), Width));
  if (!isEnumerable(L))
    return Unknown;
  const APInt &By = cast<ConstantInt>(Scaling->getOperand(1))->getValue();
  const bool Divides = Scaling->getOpcode() == Instruction::SDiv;
  const NodeId Bits =
      combine(NodeOp::Multiply, iterationOf(L),
              constant(Divides ? By.logBase2() : int64_t(By.getZExtValue())));
  if (Divides)
    return combine(NodeOp::SignedDivide, Start,
                   combine(NodeOp::ShiftLeft, constant(1), Bits));
  if (Scaling->getOpcode() == Instruction::Shl)
    return combine(NodeOp::ShiftLeft, Start, Bits, promisesOf(*Scaling));
  return combine(Scaling->getOpcode() == Instruction::LShr
                     ? NodeOp::ShiftRight
                     : NodeOp::SignedShiftRight,
                 Start, Bits);
}

static NodeOp iterationOpOf(CmpInst::Predicate Holds) {
  if (Holds == CmpInst::ICMP_NE)
    return NodeOp::IterationUntil;
  return ICmpInst::isLT(Holds) || ICmpInst::isLE(Holds)
             ? NodeOp::IterationBelow
             : NodeOp::IterationAbove;
}

NodeId Expressions::iterationWhile(CmpInst::Predicate Holds, Value *Tested,
                                   Value *Limit, const Loop &L) {
  // The optimizer's form of `X < 1 << Bits`.
  Value *Whole = nullptr;
  Value *Bits = nullptr;
  const bool IsBelowPower =
      Holds == CmpInst::ICMP_EQ && match(Limit, m_Zero()) &&
      match(Tested, m_LShr(m_Value(Whole), m_Value(Bits)));
  if (IsBelowPower)
    std::tie(Holds, Tested, Limit) = std::tuple(CmpInst::ICMP_ULT, Whole, Bits);
  const bool IsPointer = Tested->getType()->isPointerTy();
  const bool IsSigned = IsPointer || !CmpInst::isUnsigned(Holds);
  unsigned Reads = IsSigned ? abi::ReadAsSigned : abi::ReadAsUnsigned;
  if (isa<SExtInst, ZExtInst>(Tested) && Holds != CmpInst::ICMP_NE) {
    Reads = isa<ZExtInst>(Tested) ? unsigned(abi::ReadAsUnsigned)
                                  : Reads | abi::ReadAsSigned;
    Tested = cast<User>(Tested)->getOperand(0);
  }
  const std::optional<Shifted> Split = splitOffPhi(Tested, L);
  if (!Split || !isInvariant(Limit, L) || Holds == CmpInst::ICMP_EQ)
    return Unknown;
  NodeId Start = of(startOf(*Split->Phi, L)), Bound = of(Limit);
  if (IsBelowPower)
    Bound = combine(NodeOp::ShiftLeft, constant(1, Nodes[Bound].Width), Bound);
  if (IsPointer) {
    const std::optional<Place> From = placeOf(startOf(*Split->Phi, L));
    const std::optional<Place> To = placeOf(Limit);
    if (!From || !To || From->Root != To->Root)
      return Unknown;
    Start = totalOffset(*From);
    Bound = totalOffset(*To);
  }
  const unsigned Width =
      IsPointer ? 64 : Tested->getType()->getIntegerBitWidth();
  const NodeOp Op = iterationOpOf(Holds);
  Bound = resize(Bound, 64, IsSigned);
  if (Op != NodeOp::IterationUntil && CmpInst::isNonStrictPredicate(Holds))
    Bound = combine(NodeOp::Add, Bound,
                    constant(Op == NodeOp::IterationBelow ? 1 : -1));
  const NodeId First = combine(NodeOp::Add, resize(Start, Width),
                               resize(Split->Distance, Width));
  const NodeId Step = resize(stepOf(*Split->Phi, L), Width);
  const auto Distinct = int64_t(Nodes.size() << abi::ReadingBits);
  return operation({Op, 64, First, Bound, Step, Distinct | Reads}, 3);
}

NodeId Expressions::iterationWhile(Value *Condition, bool IsTrue,
                                   const Loop &L) {
  Value *X = nullptr, *Y = nullptr;
  if (IsTrue ? match(Condition, m_LogicalAnd(m_Value(X), m_Value(Y)))
             : match(Condition, m_LogicalOr(m_Value(X), m_Value(Y)))) {
    const NodeId First = iterationWhile(X, IsTrue, L);
    return First != Unknown ? First : iterationWhile(Y, IsTrue, L);
  }
  const auto *Compare = dyn_cast<ICmpInst>(Condition);
  if (!Compare)
    return Unknown;
  const CmpInst::Predicate Holds =
      IsTrue ? Compare->getPredicate() : Compare->getInversePredicate();
  X = Compare->getOperand(0);
  Y = Compare->getOperand(1);
  return isInvariant(X, L)
             ? iterationWhile(CmpInst::getSwappedPredicate(Holds), Y, X, L)
             : iterationWhile(Holds, X, Y, L);
}

NodeId Expressions::iterationOf(const Loop &L) {
  if (const auto [Entry, IsNew] = Iterations.try_emplace(&L, Unknown); !IsNew)
    return Entry->second;
  NodeId Id = Unknown;
  if (isEnumerable(L))
    Id = add({NodeOp::Enumerated, 64, 0, 0, 0, int64_t(Nodes.size())},
             {true, {&L}});
  for (BranchInst *Test : exitTestsOf(L, DT))
    if (Id == Unknown)
      Id = iterationWhile(Test->getCondition(),
                          L.contains(Test->getSuccessor(0)), L);
  return Iterations[&L] = Id;
}
