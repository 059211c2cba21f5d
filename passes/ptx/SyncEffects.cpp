// An NVVM intrinsic is named after its instruction, so both become a list of
// words and operands, and one set of rules serves them.

#include "passes/ptx/SyncEffects.h"

#include "passes/ptx/InlineAsm.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::ptx;
using abi::WarpOperation;

namespace {
struct Step {
  SmallVector<StringRef> Words;
  // The operands in the instruction's order, without its results. An unknown
  // operand is null.
  SmallVector<Value *> Inputs;
  Value *Mask = nullptr;
  // A thread may skip the instruction, or run it again.
  bool IsConditional = false;

  bool is(StringRef Name) const { return Words.front() == Name; }
  bool has(StringRef Word) const { return is_contained(Words, Word); }
  Value *input(size_t Index) const {
    return Index < Inputs.size() ? Inputs[Index] : nullptr;
  }
};
} // namespace

static bool isPositiveConstant(const Value *V) {
  const auto *Number = dyn_cast_or_null<ConstantInt>(V);
  return Number && Number->getValue().isStrictlyPositive();
}

static void describeLanes(SyncEffects &Op, const Step &S, WarpOperation Kind) {
  if (S.Mask && !S.IsConditional && !Op.Block) {
    if (!Op.Lanes || Kind == WarpOperation::Sync)
      Op.Lanes = {Kind, S.Mask};
  } else if (Kind == WarpOperation::Sync) {
    Op.IsOpaque = true;
  }
}

static void describeBlockBarrier(SyncEffects &Op, const Step &S) {
  if (S.has("warp"))
    return describeLanes(Op, S, WarpOperation::Sync);
  Op.IsUnalignedBarrier |=
      !S.IsConditional && !S.is("bar") && !S.has("aligned");
  if (S.has("cluster")) {
    (S.has("wait") ? Op.Acquires : Op.Releases) = true;
    return;
  }
  const bool HasCount = S.Inputs.size() > 1U + S.has("red");
  if (S.IsConditional || Op.Block || !S.input(0) || (HasCount && !S.input(1)))
    Op.IsOpaque = true;
  else
    Op.Block = {S.input(0), HasCount ? S.input(1) : nullptr, !S.has("arrive")};
}

static void describeMbarrier(SyncEffects &Op, const Step &S) {
  Op.HidesAccesses = true;
  if (S.has("wait")) {
    Op.Departs = true;
    Op.Parity = S.has("parity") ? S.input(1) : nullptr;
  } else if (S.has("arrive") || S.has("complete")) {
    Op.Arrives = true;
    Op.IsWide |= S.has("cluster");
  }
}

static void describeQueuedWork(SyncEffects &Op, const Step &S,
                               abi::WorkQueue Queue) {
  Op.HidesAccesses = true;
  if (S.has("commit")) {
    Op.CommitsWork = Queue;
  } else if (S.has("wait")) {
    const auto *Groups = dyn_cast_or_null<ConstantInt>(S.input(0));
    Op.AwaitsWork = Queue;
    Op.UnawaitedGroups = Groups ? int32_t(Groups->getZExtValue()) : 0;
  } else if (!S.has("2")) {
    // In a pair of blocks, the mbarrier may be only the other one's.
    for (Value *Input : S.Inputs)
      if (S.has("multicast") && Input && Input->getType()->isIntegerTy(16))
        Op.Receivers = Input;
    if (Op.Receivers || !S.has("multicast"))
      Op.Offloads = Queue;
  }
}

static void describeCopy(SyncEffects &Op, const Step &S) {
  const auto *Groups = dyn_cast_or_null<ConstantInt>(S.input(0));
  if (S.has("bulk")) {
    describeQueuedWork(Op, S, abi::WorkQueue::BulkCopies);
  } else if (S.has("mbarrier")) {
    Op.AwaitsCopies = -1;
    describeMbarrier(Op, S);
  } else if (S.has("commit")) {
    Op.CommitsCopies = true;
  } else if (S.has("wait")) {
    Op.AwaitsCopies = Groups ? int32_t(Groups->getZExtValue()) : -1;
  } else {
    Op.Copies = true;
  }
}

// "cta" may also be part of a state space.
static bool hasWideScope(const Step &S) {
  return !S.has("cta") || S.has("cluster") || S.has("gpu") || S.has("sys");
}

static void describeFence(SyncEffects &Op, bool IsWide) {
  Op.IsFence = Op.Releases = Op.Acquires = true;
  Op.IsWide |= IsWide;
}

static void describeAccess(SyncEffects &Op, const Step &S) {
  Op.IsVolatile |= S.has("volatile") || S.has("mmio");
  Op.IsAtomic |= (!S.is("ld") && !S.is("st")) || S.has("relaxed") ||
                 S.has("acquire") || S.has("release");
  Op.BypassesCache |= S.has("cv") || S.has("wt") || S.has("cg");
  Op.Swaps |= S.has("cas") || S.has("exch");
  Op.Counts |= S.has("add") && isPositiveConstant(S.input(1));
  Op.HasReleaseOrder |= S.has("release") || S.has("rel");
  Op.HasAcquireOrder |= S.has("acquire") || S.has("acq");
  Op.Acquires |= Op.HasAcquireOrder;
  Op.IsWide |= hasWideScope(S);
  Op.HidesAccesses |= S.has("async") || S.has("bulk");
}

static void describeStep(SyncEffects &Op, const Step &S) {
  constexpr std::pair<StringLiteral, WarpOperation> Exchanges[] = {
      {"shfl", WarpOperation::Shuffle},
      {"vote", WarpOperation::Vote},
      {"match", WarpOperation::Match},
      {"redux", WarpOperation::Reduce}};
  for (const auto &[Name, Kind] : Exchanges)
    if (S.is(Name) && S.has("sync"))
      return describeLanes(Op, S, Kind);

  if (S.is("bar") || S.is("barrier"))
    describeBlockBarrier(Op, S);
  else if (S.is("mbarrier"))
    describeMbarrier(Op, S);
  else if (S.is("cp"))
    describeCopy(Op, S);
  else if (is_contained({"ld", "st", "atom", "atomic", "red"}, S.Words.front()))
    describeAccess(Op, S);
  else if (S.is("membar") || (S.is("fence") && !S.has("proxy")))
    describeFence(Op, hasWideScope(S));
  else if (S.is("ldmatrix") || S.is("stmatrix"))
    Op.IsCollective = true;
  else if (S.is("wmma") && !S.has("mma"))
    Op.Tile = tileOf(S.Words);
  else if (S.is("wgmma"))
    describeQueuedWork(Op, S, abi::WorkQueue::MatrixProducts);
  else if (S.is("griddepcontrol"))
    Op.AwaitsPrecedingKernel |= S.has("wait");
  else if (S.is("exit"))
    Op.Exits = !S.IsConditional;
  else if (S.is("call"))
    Op.IsOpaque = true;
  Op.HidesAccesses |= S.is("wmma");
}

static void describeIntrinsic(SyncEffects &Op, const IntrinsicInst &Call) {
  StringRef Name = Intrinsic::getBaseName(Call.getIntrinsicID());
  if (!Name.consume_front("llvm.nvvm."))
    return;
  Step S;
  SplitString(Name, S.Words, "._");
  append_range(S.Inputs, Call.args());
  S.Mask = S.is("redux") ? S.Inputs.back() : S.input(0);
  describeStep(Op, S);
  Op.ShowsSuccess = true;
  // An intrinsic's operands say whether other blocks take part.
  if (S.has("cluster") || S.has("g2s"))
    Op.Offloads.reset();
}

static Step stepOf(const Statement &Parsed, const BoundAsm &Asm,
                   LLVMContext &Context) {
  Step S;
  S.Words.push_back(Parsed.Name);
  for (const std::string &Modifier : Parsed.Modifiers)
    SplitString(Modifier, S.Words, ":_");
  for (const Operand &O : Parsed.Operands) {
    Value *V = nullptr;
    if (O.Kind == Operand::Integer)
      V = ConstantInt::get(Type::getInt32Ty(Context), uint32_t(O.Value));
    else if (O.Kind == Operand::Argument)
      V = Asm.input(O.Value);
    S.Inputs.push_back(V && V->getType()->isIntegerTy() ? V : nullptr);
  }
  if (!S.Inputs.empty())
    S.Mask = S.Inputs.back();
  if (!S.Inputs.empty() &&
      (S.is("atom") || (S.has("red") && !S.is("red")) || S.has("parity")))
    S.Inputs.erase(S.Inputs.begin());
  S.IsConditional = Parsed.Guard.has_value();
  return S;
}

// Whether a nonzero result means that the mbarrier's wait is over.
static bool showsSuccess(const CallInst &Call, const Snippet &Code) {
  if (!Call.getType()->isIntegerTy())
    return false;
  if (Call.getType()->isIntegerTy(1))
    return Code.Statements.size() == 1;
  return any_of(Code.Statements, [](const Statement &S) {
    return S.Name == "selp" && S.Operands.size() == 4 &&
           S.Operands[1].Value == 1 && S.Operands[2].Value == 0;
  });
}

static void describeAsm(SyncEffects &Op, const CallInst &Call) {
  const BoundAsm Asm(Call);
  const Snippet Code = Asm.parse();
  Op.IsOpaque = !Code.Error.empty();
  const bool Branches = any_of(
      Code.Statements, [](const Statement &S) { return S.Name == "bra"; });
  for (const Statement &Each : Code.Statements)
    if (Each.Kind == Statement::Instruction) {
      Step S = stepOf(Each, Asm, Call.getContext());
      S.IsConditional |= Branches;
      describeStep(Op, S);
    }
  Op.ShowsSuccess = showsSuccess(Call, Code);
  Op.IsWaitLoop = Op.Departs && Branches && Call.getType()->isVoidTy() &&
                  count_if(Code.Statements, [](const Statement &S) {
                    return S.Kind == Statement::Instruction && S.Name != "bra";
                  }) == 1;
  // The fence may come on either side.
  Op.HasAcquireOrder |= Op.IsFence;
  // A statement with a branch may be a whole spin loop, whose accesses come in
  // no known order.
  Op.Acquires |= Branches && Op.mayBeFlag();
  Op.HidesAccesses |= Op.Block || Op.Lanes || Op.IsOpaque ||
                      (Op.Copies && (Op.CommitsCopies || Op.AwaitsCopies));
}

// Clang gives atomicAdd and its like the strongest order, but CUDA gives none.
static bool isCudaAtomic(const Instruction &I) {
  const DILocation *Where = I.getDebugLoc();
  const StringRef Name =
      Where ? Where->getScope()->getSubprogram()->getName() : "";
  return Name.starts_with("__") && Name.contains("Atomic");
}

static AtomicOrdering orderingOf(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->getOrdering();
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getOrdering();
  if (isCudaAtomic(I))
    return AtomicOrdering::Monotonic;
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->getOrdering();
  return cast<AtomicCmpXchgInst>(I).getMergedOrdering();
}

static void describeInstruction(SyncEffects &Op, const Instruction &I) {
  const std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I);
  const bool IsWide =
      !Scope || I.getContext().getSyncScopeName(*Scope) != StringRef("block");
  if (isa<FenceInst>(I))
    return describeFence(Op, IsWide);
  Op.IsWide = IsWide;
  Op.IsAtomic = I.isAtomic();
  Op.HasReleaseOrder = Op.IsAtomic && isReleaseOrStronger(orderingOf(I));
  Op.HasAcquireOrder = Op.IsAtomic && isAcquireOrStronger(orderingOf(I));
}

SyncEffects ptx::syncEffectsOf(const Instruction &I) {
  SyncEffects Op;
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    describeIntrinsic(Op, *Intrinsic);
  else if (const auto *Call = dyn_cast<CallInst>(&I);
           Call && Call->isInlineAsm())
    describeAsm(Op, *Call);
  else
    describeInstruction(Op, I);
  Op.IsVolatile |= I.isVolatile();

  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    Op.Swaps = Update->getOperation() == AtomicRMWInst::Xchg;
    Op.Counts = Update->getOperation() == AtomicRMWInst::Add &&
                isPositiveConstant(Update->getValOperand());
  }
  Op.Swaps |= isa<AtomicCmpXchgInst>(I);
  return Op;
}
