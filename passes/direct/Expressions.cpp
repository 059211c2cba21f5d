#include "passes/direct/Expressions.h"

#include "passes/access/StaticObject.h"
#include "passes/support/Target.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;
using namespace cudasan::direct;
using abi::NodeId;
using abi::NodeOp;

constexpr size_t MaxPlanNodes = 4000;
constexpr unsigned MaxExpressionDepth = 100;

std::optional<abi::ParameterField> direct::fieldOf(Value &V) {
  if (const auto *Parameter = dyn_cast<Argument>(&V);
      Parameter && isKernel(*Parameter->getParent()) &&
      !Parameter->hasByValAttr())
    return abi::ParameterField{Parameter->getArgNo(), 0};
  auto *Load = dyn_cast<LoadInst>(&V);
  if (!Load)
    return std::nullopt;
  const DataLayout &DL = Load->getDataLayout();
  const Address At = Address::of(Load->getPointerOperand(), DL);
  const Argument *Struct = asLaunchStruct(At.Base);
  if (!Struct || !At.Terms.empty() || At.Constant < 0 ||
      At.Constant + DL.getTypeStoreSize(Load->getType()) >
          parameterSize(*Struct))
    return std::nullopt;
  return abi::ParameterField{Struct->getArgNo(), uint32_t(At.Constant)};
}

unsigned direct::promisesOf(const Value &V) {
  const auto Both = [](const auto &Operation) {
    return (Operation.hasNoSignedWrap() ? abi::NoSignedWrap : 0) |
           (Operation.hasNoUnsignedWrap() ? abi::NoUnsignedWrap : 0);
  };
  if (const auto *Truncation = dyn_cast<TruncInst>(&V))
    return Both(*Truncation);
  if (const auto *Arithmetic = dyn_cast<OverflowingBinaryOperator>(&V))
    return Both(*Arithmetic);
  return match(&V, m_NNegZExt(m_Value())) ? abi::NoSignedWrap : 0;
}

Expressions::Expressions(const LoopInfo &LI, const DominatorTree &DT)
    : LI(LI), DT(DT), Nodes{{NodeOp::Unknown, 1, 0, 0, 0, 0}},
      Traits{{false, {}}} {}

NodeId Expressions::add(const abi::PlanNode &N, NodeTraits T) {
  if (Nodes.size() == MaxPlanNodes)
    return Unknown;
  const auto [Entry, IsNew] = Numbers.try_emplace(
      {int64_t(N.Op), N.Width, N.A, N.B, N.C, N.Value}, Nodes.size());
  if (IsNew) {
    Nodes.push_back(N);
    Traits.push_back(std::move(T));
  }
  return Entry->second;
}

NodeId Expressions::operation(abi::PlanNode N, unsigned OperandCount) {
  const bool IsLogical =
      N.Width == 1 && (N.Op == NodeOp::And || N.Op == NodeOp::Or);
  NodeTraits T;
  T.IsUniform = N.Op < NodeOp::IterationBelow || N.Op > NodeOp::IterationUntil;
  const std::array Operands = {N.A, N.B, N.C};
  for (const NodeId Operand : ArrayRef(Operands).take_front(OperandCount)) {
    if (Operand == Unknown && !IsLogical)
      return Unknown;
    // Two conditions with unknown parts need not agree, so each gets a node of
    // its own.
    if (Operand == Unknown)
      N.Value = int64_t(Nodes.size());
    T.IsUniform &= isUniform(Operand);
    for (const Loop *L : Traits[Operand].Loops)
      if (!is_contained(T.Loops, L))
        T.Loops.push_back(L);
  }
  return add(N, std::move(T));
}

bool Expressions::isDefinedIn(NodeId Id, const BasicBlock &Block) const {
  return Id != Unknown && all_of(Traits[Id].Loops, [&](const Loop *L) {
           return L->contains(&Block);
         });
}

NodeId Expressions::constant(int64_t Value, unsigned Width) {
  return add({NodeOp::Constant, uint8_t(Width), 0, 0, 0, Value}, {});
}

NodeId Expressions::pointer(abi::ParameterField Field) {
  return add({NodeOp::Pointer, 64, NodeId(Field.Parameter), 0, 0, Field.Offset},
             {});
}

NodeId Expressions::dynamicSharedSize() {
  return add({NodeOp::DynamicSharedSize, 64, 0, 0, 0, 0}, {});
}

NodeId Expressions::combine(NodeOp Op, NodeId A, NodeId B, unsigned Promises) {
  const auto Is = [this](NodeId Id, int64_t Value) {
    return Nodes[Id].Op == NodeOp::Constant && Nodes[Id].Value == Value;
  };
  if (Op == NodeOp::Add && Is(A, 0))
    return B;
  if ((Op == NodeOp::Add && Is(B, 0)) || (Op == NodeOp::Multiply && Is(B, 1)))
    return A;
  const bool IsLinear =
      isUniform(B) || (Op == NodeOp::Multiply && isUniform(A));
  if (Op >= NodeOp::Multiply && Op <= NodeOp::SignedRemainder && !IsLinear)
    return Unknown;
  const uint8_t Width = Op >= NodeOp::Equal ? 1 : Nodes[A].Width;
  return operation({Op, Width, A, B, 0, Promises}, 2);
}

NodeId Expressions::resize(NodeId Id, unsigned Width, bool IsSigned,
                           unsigned Promises) {
  if (Width == Nodes[Id].Width && IsSigned)
    return Id;
  const NodeOp Extension = IsSigned ? NodeOp::SignExtend : NodeOp::ZeroExtend;
  return operation({Width < Nodes[Id].Width ? NodeOp::Truncate : Extension,
                    uint8_t(Width), Id, 0, 0, Promises},
                   1);
}

static NodeOp nodeOpOf(const BinaryOperator &I) {
  if (match(&I, m_AddLike(m_Value(), m_Value())) &&
      !I.getType()->isIntegerTy(1))
    return NodeOp::Add;
  constexpr std::pair<unsigned, NodeOp> Table[] = {
      {Instruction::Sub, NodeOp::Subtract},
      {Instruction::Mul, NodeOp::Multiply},
      {Instruction::Shl, NodeOp::ShiftLeft},
      {Instruction::LShr, NodeOp::ShiftRight},
      {Instruction::AShr, NodeOp::SignedShiftRight},
      {Instruction::UDiv, NodeOp::Divide},
      {Instruction::SDiv, NodeOp::SignedDivide},
      {Instruction::URem, NodeOp::Remainder},
      {Instruction::SRem, NodeOp::SignedRemainder},
      {Instruction::And, NodeOp::And},
      {Instruction::Or, NodeOp::Or},
      {Instruction::Xor, NodeOp::Xor}};
  for (const auto &[Opcode, Op] : Table)
    if (Opcode == I.getOpcode())
      return Op;
  return NodeOp::Unknown;
}

NodeId Expressions::ofBinary(BinaryOperator &I) {
  // The optimizer's way to extend the low bits of a number.
  Value *Low = nullptr;
  uint64_t Up = 0, Down = 0;
  if (const unsigned Width = I.getType()->getIntegerBitWidth();
      match(&I, m_AShr(m_Shl(m_Value(Low), m_ConstantInt(Up)),
                       m_ConstantInt(Down))) &&
      Down <= Up && Up < Width) {
    const NodeId Extended = resize(resize(of(Low), Width - Up), Width);
    return combine(NodeOp::ShiftLeft, Extended, constant(int64_t(Up - Down)));
  }
  const NodeOp Op = nodeOpOf(I);
  if (Op == NodeOp::Unknown)
    return Unknown;
  const NodeId Left = of(I.getOperand(0)), Right = of(I.getOperand(1));
  // The Unknown node is one bit wide, so an `and` with it would pass for a
  // condition.
  if (!I.getType()->isIntegerTy(1) && (Left == Unknown || Right == Unknown))
    return Unknown;
  return combine(Op, Left, Right, promisesOf(I));
}

NodeId Expressions::ofCall(CallInst &Call) {
  if (auto *Clamp = dyn_cast<MinMaxIntrinsic>(&Call)) {
    const bool IsMin = ICmpInst::isLT(Clamp->getPredicate());
    const NodeOp Signed = IsMin ? NodeOp::SignedMin : NodeOp::SignedMax;
    const NodeOp Unsigned = IsMin ? NodeOp::Min : NodeOp::Max;
    const NodeId Left = of(Clamp->getLHS());
    return combine(Clamp->isSigned() ? Signed : Unsigned, Left,
                   of(Clamp->getRHS()));
  }
  if (Call.getIntrinsicID() == Intrinsic::bitreverse) {
    const NodeId Forwards = of(Call.getArgOperand(0));
    const uint8_t Width = Nodes[Forwards].Width;
    return isUniform(Forwards) || Width > 32
               ? Unknown
               : operation({NodeOp::ReverseBits, Width, Forwards, 0, 0, 0}, 1);
  }
  if (Call.getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_warpsize)
    return constant(32, 32);
  StringRef Name = Call.getCalledOperand()->getName();
  if (!Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return Unknown;
  const auto [Register, Axis] = Name.split('.');
  const NodeOp Op = StringSwitch<NodeOp>(Register)
                        .Case("tid", NodeOp::ThreadIndex)
                        .Case("ctaid", NodeOp::BlockIndex)
                        .Case("ntid", NodeOp::BlockSize)
                        .Case("nctaid", NodeOp::GridSize)
                        .Default(NodeOp::Unknown);
  if (Op == NodeOp::Unknown || !is_contained({"x", "y", "z"}, Axis))
    return Unknown;
  return add({Op, 32, 0, 0, 0, Axis.front() - 'x'},
             {Op == NodeOp::BlockSize || Op == NodeOp::GridSize, {}});
}

// An optional argument may have been advanced before it is tested.
NodeId Expressions::ofNullTest(Value *Pointer) {
  const std::optional<Place> At = placeOf(Pointer);
  const std::optional<abi::ParameterField> Field =
      At ? fieldOf(*At->Root) : std::nullopt;
  if (!Field)
    return Unknown;
  const NodeId IsNull = combine(NodeOp::Equal, pointer(*Field), constant(0));
  return combine(NodeOp::And, IsNull,
                 combine(NodeOp::Equal, totalOffset(*At), constant(0)));
}

NodeId Expressions::ofComparison(ICmpInst &Compare) {
  Value *X = Compare.getOperand(0), *Y = Compare.getOperand(1);
  NodeId Left = Unknown, Right = Unknown;
  if (!X->getType()->isPointerTy()) {
    Left = of(X);
    Right = of(Y);
  } else if (isa<ConstantPointerNull>(Y->stripPointerCasts()) &&
             Compare.isEquality()) {
    const NodeId IsNull = ofNullTest(X);
    return Compare.getPredicate() == CmpInst::ICMP_EQ
               ? IsNull
               : combine(NodeOp::Xor, IsNull, constant(-1, 1));
  }
  const CmpInst::Predicate Holds = Compare.getPredicate();
  if (ICmpInst::isGT(Holds) || ICmpInst::isLE(Holds))
    std::swap(Left, Right);
  const NodeOp Less = Compare.isSigned() ? NodeOp::SignedLess : NodeOp::Less;
  const NodeId Test =
      combine(Compare.isEquality() ? NodeOp::Equal : Less, Left, Right);
  const bool IsNegated =
      Holds == CmpInst::ICMP_NE || CmpInst::isNonStrictPredicate(Holds);
  return IsNegated ? combine(NodeOp::Xor, Test, constant(-1, 1)) : Test;
}

NodeId Expressions::ofSelect(Value *Condition, Value *IfTrue, Value *IfFalse) {
  const NodeId Test = of(Condition), True = of(IfTrue), False = of(IfFalse);
  if (IfTrue->getType()->isIntegerTy(1)) {
    const NodeId Not = combine(NodeOp::Xor, Test, constant(-1, 1));
    if (isa<ConstantInt>(IfFalse))
      return match(IfFalse, m_Zero()) ? combine(NodeOp::And, Test, True)
                                      : combine(NodeOp::Or, Not, True);
    if (isa<ConstantInt>(IfTrue))
      return match(IfTrue, m_Zero()) ? combine(NodeOp::And, Not, False)
                                     : combine(NodeOp::Or, Test, False);
  }
  return operation({NodeOp::Select, Nodes[True].Width, Test, True, False, 0},
                   3);
}

NodeId Expressions::ofPhi(PHINode &Phi) {
  if (LI.isLoopHeader(Phi.getParent()))
    return ofInduction(Phi, *LI.getLoopFor(Phi.getParent()));
  // Each predecessor may have read the same special register.
  const NodeId Same = of(Phi.getIncomingValue(0));
  if (all_of(Phi.incoming_values(), [&](Value *V) { return of(V) == Same; }))
    return Same;
  const BasicBlock *Fork = DT[Phi.getParent()]->getIDom()->getBlock();
  const auto *Branch = dyn_cast<BranchInst>(Fork->getTerminator());
  if (Phi.getNumIncomingValues() != 2 || !Branch || !Branch->isConditional())
    return Unknown;
  const BasicBlockEdge IfTrue(Fork, Branch->getSuccessor(0));
  const BasicBlockEdge IfFalse(Fork, Branch->getSuccessor(1));
  for (const unsigned First : {0, 1})
    if (IfTrue.isSingleEdge() &&
        DT.dominates(IfTrue, Phi.getOperandUse(First)) &&
        DT.dominates(IfFalse, Phi.getOperandUse(1 - First)))
      return ofSelect(Branch->getCondition(), Phi.getIncomingValue(First),
                      Phi.getIncomingValue(1 - First));
  return Unknown;
}

NodeId Expressions::translate(Value &V) {
  const unsigned Width = V.getType()->getIntegerBitWidth();
  if (const auto *Number = dyn_cast<ConstantInt>(&V))
    return constant(Number->getSExtValue(), Width);
  if (const std::optional<abi::ParameterField> Field = fieldOf(V))
    return add({NodeOp::Parameter, uint8_t(Width), NodeId(Field->Parameter), 0,
                0, Field->Offset},
               {});
  if (isa<SExtInst, ZExtInst, TruncInst, FreezeInst>(V))
    return resize(of(cast<User>(V).getOperand(0)), Width, !isa<ZExtInst>(V),
                  promisesOf(V));
  if (auto *Binary = dyn_cast<BinaryOperator>(&V))
    return ofBinary(*Binary);
  if (auto *Compare = dyn_cast<ICmpInst>(&V))
    return ofComparison(*Compare);
  if (const NodeId Stage = ofRingStep(V); Stage != Unknown)
    return Stage;
  if (auto *Select = dyn_cast<SelectInst>(&V))
    return ofSelect(Select->getCondition(), Select->getTrueValue(),
                    Select->getFalseValue());
  if (auto *Call = dyn_cast<CallInst>(&V))
    return ofCall(*Call);
  auto *Phi = dyn_cast<PHINode>(&V);
  return Phi ? ofPhi(*Phi) : Unknown;
}

NodeId Expressions::of(Value *V) {
  if (!V->getType()->isIntegerTy() || V->getType()->getIntegerBitWidth() > 64 ||
      Depth == MaxExpressionDepth)
    return Unknown;
  if (const auto [Entry, IsNew] = Translated.try_emplace(V, Unknown); !IsNew)
    return Entry->second;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  const NodeId Id = translate(*V);
  return Translated[V] = Id;
}

// The sum of A's terms, without its constant.
NodeId Expressions::offsetOf(const Address &A) {
  NodeId Sum = constant(0);
  for (const auto &[Index, Scale] : A.Terms) {
    const NodeId Wide = resize(of(Index), 64);
    Sum = combine(NodeOp::Add, Sum,
                  combine(NodeOp::Multiply, Wide, constant(Scale)));
  }
  return Sum;
}

NodeId Expressions::totalOffset(const Place &P) {
  return combine(NodeOp::Add, P.Offset, constant(P.Constant));
}

// Inline PTX takes its addresses as integers. Those of shared memory have 32
// bits, and wrap only if the offset leaves every variable.
std::optional<Place> Expressions::placeOfInteger(Value *Address,
                                                 unsigned Space) {
  const bool IsShared = Space == NVPTXAS::ADDRESS_SPACE_SHARED;
  const unsigned Width = Address->getType()->getScalarSizeInBits();
  if (Depth == MaxExpressionDepth || Width < (IsShared ? 32 : 64))
    return std::nullopt;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  Value *X = nullptr, *Y = nullptr;
  if (match(Address, m_PtrToInt(m_Value(X)))) {
    const unsigned From = X->getType()->getPointerAddressSpace();
    return From == Space ||
                   std::max(From, Space) <= NVPTXAS::ADDRESS_SPACE_GLOBAL
               ? placeOf(X)
               : std::nullopt;
  }
  if (match(Address, m_CombineOr(m_Trunc(m_Value(X)), m_ZExt(m_Value(X)))))
    return placeOfInteger(X, Space);
  if (!match(Address, m_AddLike(m_Value(X), m_Value(Y))) &&
      Operator::getOpcode(Address) != Instruction::Add)
    return std::nullopt;
  X = cast<User>(Address)->getOperand(0);
  Y = cast<User>(Address)->getOperand(1);
  if (of(X) != Unknown)
    std::swap(X, Y);
  std::optional<Place> At =
      of(Y) == Unknown ? std::nullopt : placeOfInteger(X, Space);
  if (const auto *Fixed = dyn_cast<ConstantInt>(Y); At && Fixed)
    At->Constant = wrappingAdd(At->Constant, Fixed->getSExtValue());
  else if (At)
    At->Offset = combine(NodeOp::Add, At->Offset, resize(of(Y), 64));
  return At;
}

std::optional<Place> Expressions::placeOfBase(Value *Base) {
  if (fieldOf(*Base) || StaticObject::of(Base))
    return Place{Base, constant(0), 0};
  if (Value *Address = nullptr; match(Base, m_IntToPtr(m_Value(Address))))
    return placeOfInteger(Address, Base->getType()->getPointerAddressSpace());
  auto *Phi = dyn_cast<PHINode>(Base);
  if (Phi && Phi->getNumIncomingValues() == 1)
    return placeOf(Phi->getIncomingValue(0));
  if (!Phi || !LI.isLoopHeader(Phi->getParent()))
    return std::nullopt;
  return placeOfInduction(*Phi, *LI.getLoopFor(Phi->getParent()));
}

std::optional<Place> Expressions::placeOf(Value *Pointer) {
  if (Depth == MaxExpressionDepth)
    return std::nullopt;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  const Address A = Address::of(Pointer, DT.getRoot()->getDataLayout());
  const std::optional<Place> Base = placeOfBase(A.Base);
  const NodeId Offset =
      Base ? combine(NodeOp::Add, Base->Offset, offsetOf(A)) : Unknown;
  if (!Base || Offset == Unknown)
    return std::nullopt;
  return Place{Base->Root, Offset, wrappingAdd(Base->Constant, A.Constant)};
}
