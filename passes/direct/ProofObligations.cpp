#include "passes/direct/ProofObligations.h"

#include "passes/access/Access.h"
#include "passes/access/AccessMarkers.h"
#include "passes/direct/Expressions.h"
#include "passes/ptx/HiddenAccesses.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/Ignorelist.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Tags.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cudasan;
using namespace cudasan::direct;
using abi::NodeId;
using abi::PlanStep;
using abi::StepKind;

CUDASAN_STATISTIC(NumObligations, "direct",
                  "Accesses left for the host to prove");

constexpr size_t MaxPlanSteps = 1000;

namespace {
// The conditions and enumerated loops that enclose a block, as plan steps,
// outermost first.
struct Setting {
  SmallVector<PlanStep, 0> Steps;
  // The block is under a condition that the host cannot follow. That condition
  // may be what keeps its accesses in bounds, so a proof would fail.
  bool IsObscure = false;
};

class ObligationFinder {
public:
  ObligationFinder(const LoopInfo &LI, const DominatorTree &DT,
                   const IgnoredChecks &Ignored)
      : LI(LI), DT(DT), Ignored(Ignored), Values(LI, DT) {}

  void run(Function &Kernel);

private:
  bool hidesLimit(Value *Condition, const BasicBlock &Block);
  void addConditions(const DomTreeNode &Node, BasicBlock &Block, Setting &S);
  Setting settingOf(BasicBlock &Block);
  void enter(const Setting &S);
  Metadata *addObligation(PlanStep Step, const Place &At, uint64_t Size,
                          Instruction &I);
  Metadata *addObligation(const Access &A, Instruction &I);
  void visit(Instruction &I);

  const LoopInfo &LI;
  const DominatorTree &DT;
  const IgnoredChecks &Ignored;
  Expressions Values;
  std::vector<PlanStep> Steps;
  // The steps that have no End yet.
  SmallVector<size_t> Open;
  Setting Current;
  SmallVector<WeakTrackingVH> Emitted;
};
} // namespace

// Whether Condition compares a thread's or a loop's index with an unknown
// value.
bool ObligationFinder::hidesLimit(Value *Condition, const BasicBlock &Block) {
  SmallSetVector<Value *, 8> Parts;
  Parts.insert(Condition);
  for (size_t Next = 0; Next < Parts.size(); ++Next) {
    Value *X = nullptr, *Y = nullptr;
    if (match(Parts[Next], m_LogicalOp(m_Value(X), m_Value(Y)))) {
      Parts.insert_range(std::array{X, Y});
    } else if (match(Parts[Next], m_ICmp(m_Value(X), m_Value(Y))) &&
               !Values.isDefinedIn(Values.of(Parts[Next]), Block)) {
      for (Value *Side : {X, Y})
        if (const NodeId Id = Values.of(Side);
            Id != Expressions::Unknown && !Values.isUniform(Id))
          return true;
    }
  }
  return false;
}

// Adds the conditions under which control goes from Node's dominator to Node.
void ObligationFinder::addConditions(const DomTreeNode &Node, BasicBlock &Block,
                                     Setting &S) {
  BasicBlock *From = Node.getIDom()->getBlock(), *To = Node.getBlock();
  if (!is_contained(successors(From), To) ||
      !DT.dominates(BasicBlockEdge(From, To), To))
    return;
  const auto Assume = [&](NodeId Id, bool IsTrue) {
    if (Values.isDefinedIn(Id, Block))
      S.Steps.push_back({IsTrue ? StepKind::AssumeTrue : StepKind::AssumeFalse,
                         0, Id, 0, 0, 0, 0});
  };
  if (auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
      Branch && Branch->isConditional()) {
    Assume(Values.of(Branch->getCondition()), Branch->getSuccessor(0) == To);
    S.IsObscure |= hidesLimit(Branch->getCondition(), Block);
  } else if (auto *Switch = dyn_cast<SwitchInst>(From->getTerminator())) {
    for (const auto &Case : Switch->cases())
      if (Case.getCaseSuccessor() == To || Switch->getDefaultDest() == To) {
        const NodeId Chosen = Values.of(Switch->getCondition());
        Assume(Values.combine(abi::NodeOp::Equal, Chosen,
                              Values.of(Case.getCaseValue())),
               Case.getCaseSuccessor() == To);
      }
  }
}

Setting ObligationFinder::settingOf(BasicBlock &Block) {
  SmallVector<const DomTreeNode *> Above;
  for (const DomTreeNode *Node = DT[&Block]; Node->getIDom();
       Node = Node->getIDom())
    Above.push_back(Node);
  Setting S;
  for (const DomTreeNode *Node : reverse(Above)) {
    addConditions(*Node, Block, S);
    const Loop *L = LI.getLoopFor(Node->getBlock());
    if (!L || L->getHeader() != Node->getBlock() || !L->contains(&Block))
      continue;
    if (const std::optional<Enumeration> Each = Values.enumerationOf(*L)) {
      S.IsObscure |= !Values.isDefinedIn(Each->Continues, Block);
      S.Steps.push_back(
          {StepKind::Enumerate, 0, Each->Continues, Each->Iteration, 0, 0, 0});
    }
  }
  return S;
}

static bool haveSameSubject(const PlanStep &X, const PlanStep &Y) {
  return X.Kind == Y.Kind && X.Node == Y.Node && X.Subject == Y.Subject &&
         X.Alignment == Y.Alignment;
}

// Keeps open the steps that S shares with the setting before it.
void ObligationFinder::enter(const Setting &S) {
  size_t Shared = 0;
  while (Shared < std::min(Open.size(), S.Steps.size()) &&
         haveSameSubject(Steps[Open[Shared]], S.Steps[Shared]))
    ++Shared;
  while (Open.size() > Shared)
    Steps[Open.pop_back_val()].End = Steps.size();
  for (const PlanStep &Step : drop_begin(S.Steps, Shared)) {
    Open.push_back(Steps.size());
    Steps.push_back(Step);
  }
}

Metadata *ObligationFinder::addObligation(PlanStep Step, const Place &At,
                                          uint64_t Size, Instruction &I) {
  if (!Values.isDefinedIn(At.Offset, *I.getParent()) ||
      Step.Subject == Expressions::Unknown || !isInt<30>(At.Constant) ||
      !isUInt<29>(Size) || Size == 0 ||
      Steps.size() + Current.Steps.size() >= MaxPlanSteps ||
      Ignored.ignoresBounds(bestLocation(I)))
    return nullptr;
  ++NumObligations;
  enter(Current);
  Step.Node = At.Offset;
  Step.Low = int32_t(At.Constant);
  Step.High = int32_t(At.Constant + Size);
  Step.End = Steps.size() + 1;
  size_t Sibling = Open.empty() ? 0 : Open.back() + 1;
  while (Sibling < Steps.size() &&
         !(haveSameSubject(Steps[Sibling], Step) &&
           (Steps[Sibling].Low - Step.Low) % Step.Alignment == 0))
    Sibling = Steps[Sibling].End;
  if (Sibling == Steps.size())
    Steps.push_back(Step);
  Steps[Sibling].Low = std::min(Steps[Sibling].Low, Step.Low);
  Steps[Sibling].High = std::max(Steps[Sibling].High, Step.High);
  IRBuilder<> B(I.getContext());
  return MDNode::get(I.getContext(),
                     {ConstantAsMetadata::get(B.getInt64(Size)),
                      ConstantAsMetadata::get(B.getInt64(Step.Alignment))});
}

Metadata *ObligationFinder::addObligation(const Access &A, Instruction &I) {
  const std::optional<Place> At =
      isCheckable(A) ? Values.placeOf(A.Pointer) : std::nullopt;
  if (!At)
    return nullptr;
  // A mask is like a branch around the one access.
  const SaveAndRestore OfBlock(Current);
  if (A.IsActive && !match(A.IsActive, m_One())) {
    const NodeId Mask = Values.of(A.IsActive);
    if (!Values.isDefinedIn(Mask, *I.getParent()) ||
        hidesLimit(A.IsActive, *I.getParent()))
      return nullptr;
    Current.Steps.push_back({StepKind::AssumeTrue, 0, Mask, 0, 0, 0, 0});
  }
  PlanStep Step = {};
  const Align Widest = widestAccess(*A.Pointer, *I.getFunction());
  Align Alignment = std::min(A.Alignment, Widest);
  if (const std::optional<abi::ParameterField> Field = fieldOf(*At->Root)) {
    Step.Kind = StepKind::ClaimInAllocation;
    Step.Subject = Values.pointer(*Field);
  } else if (const auto Object = StaticObject::of(At->Root);
             Object &&
             (Object->Size || Object->Kind == abi::ObjectKind::DynamicShared)) {
    // The compiler itself proves or refutes a constant offset into a sized
    // variable.
    if (Object->Size && At->Offset == Values.constant(0))
      return nullptr;
    Step.Kind = StepKind::ClaimInVariable;
    Step.Subject = Object->Size ? Values.constant(int64_t(*Object->Size))
                                : Values.dynamicSharedSize();
    // The optimizer may yet raise the access's alignment to what it can prove.
    const DataLayout &DL = I.getDataLayout();
    Alignment = std::min({std::max(Alignment, getKnownAlignment(A.Pointer, DL)),
                          At->Root->getPointerAlignment(DL), Widest});
  }
  Step.Alignment = Alignment.value();
  return addObligation(Step, *At, A.constantSize().value_or(0), I);
}

void ObligationFinder::visit(Instruction &I) {
  SmallVector<Metadata *, 2> Made;
  if (const std::optional<AccessMarker> Marker = AccessMarker::of(I)) {
    const auto Extent = int64_t(Marker->Object.Size.value_or(0));
    if (Extent > 0)
      Made.push_back(addObligation(
          {StepKind::ClaimInVariable, 1, 0, Values.constant(Extent), 0, 0, 0},
          {nullptr, Values.offsetOf(Marker->Where), Marker->Where.Constant},
          Marker->Size, I));
  } else if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm()) {
    for (const Access &A : previewHiddenAccesses(*Call, Emitted))
      Made.push_back(addObligation(A, I));
  } else if (!isa<CallBase>(I) || isa<IntrinsicInst>(I)) {
    for (const Access &A : accessesOf(I))
      Made.push_back(addObligation(A, I));
  }
  if (any_of(Made, [](const Metadata *Each) { return Each; }))
    I.setMetadata(tag::Obligations, MDNode::get(I.getContext(), Made));
}

template <class T>
static MDString *bytesOf(LLVMContext &Context, ArrayRef<T> Items) {
  return MDString::get(Context, {reinterpret_cast<const char *>(Items.data()),
                                 Items.size() * sizeof(T)});
}

void ObligationFinder::run(Function &Kernel) {
  for (const DomTreeNode *Node : depth_first(DT.getRootNode())) {
    BasicBlock &Block = *Node->getBlock();
    if (Steps.size() >= MaxPlanSteps / 2 || none_of(Block, [](Instruction &I) {
          return I.mayReadOrWriteMemory() || isa<CallInst>(I);
        }))
      continue;
    Current = settingOf(Block);
    if (!Current.IsObscure)
      for (Instruction &I : Block)
        visit(I);
  }
  enter({});
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Emitted);
  LLVMContext &Context = Kernel.getContext();
  if (!Steps.empty())
    Kernel.setMetadata(
        tag::Obligations,
        MDNode::get(Context, {bytesOf(Context, Values.nodes()),
                              bytesOf(Context, ArrayRef(Steps))}));
}

void direct::recordObligations(Function &Kernel, const LoopInfo &LI,
                               const DominatorTree &DT, const Config &Cfg) {
  ObligationFinder(LI, DT, IgnoredChecks(*Kernel.getParent(), Cfg)).run(Kernel);
}

ProofObligations direct::takeObligations(Function &Kernel) {
  const MDNode *Kept = Kernel.getMetadata(tag::Obligations);
  if (!Kept)
    return {};
  Kernel.setMetadata(tag::Obligations, nullptr);
  for (Instruction &I : instructions(Kernel))
    I.setMetadata(tag::Obligations, nullptr);
  return {cast<MDString>(Kept->getOperand(0))->getString(),
          cast<MDString>(Kept->getOperand(1))->getString()};
}

static MDNode *obligationOf(const Instruction &I, unsigned Index) {
  const MDNode *All = I.getMetadata(tag::Obligations);
  return All && Index < All->getNumOperands()
             ? cast_or_null<MDNode>(All->getOperand(Index))
             : nullptr;
}

MaybeAlign direct::provenAlignment(const Instruction &I, unsigned Index,
                                   uint64_t Size) {
  const MDNode *Own = obligationOf(I, Index);
  const auto Number = [Own](unsigned Field) {
    return mdconst::extract<ConstantInt>(Own->getOperand(Field))
        ->getZExtValue();
  };
  return Own && Size <= Number(0) ? MaybeAlign(Number(1)) : std::nullopt;
}

void direct::moveObligation(const Instruction &From, unsigned Index,
                            Instruction &To) {
  if (MDNode *Own = obligationOf(From, Index))
    To.setMetadata(tag::Obligations, MDNode::get(To.getContext(), Own));
}
