#include "passes/uninit/Tracker.h"

#include "passes/access/AccessMarkers.h"
#include "passes/calls/DeviceHeap.h"
#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/uninit/Accesses.h"
#include "passes/uninit/Calls.h"
#include "passes/uninit/Idioms.h"
#include "passes/uninit/Locals.h"
#include "passes/uninit/Poison.h"
#include "passes/uninit/Propagation.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

CUDASAN_STATISTIC(NumSharedFlagPhis, "uninit",
                  "Blocks whose floats share one flag word");
CUDASAN_STATISTIC(NumShrunkTaints, "uninit",
                  "Formulas computed on the fast path");

static bool isIntrinsicNamed(const Instruction &I, StringRef Prefix) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getCalledFunction()->getName().starts_with(Prefix);
}

static bool isLaneShuffle(const Instruction &I) {
  return isIntrinsicNamed(I, "llvm.nvvm.shfl.sync");
}

static bool movesBetweenLanes(const Instruction &I) {
  return isLaneShuffle(I) || isIntrinsicNamed(I, "llvm.nvvm.redux.sync");
}

static bool isLookUp(const User &U) {
  const auto *Call = dyn_cast<CallInst>(&U);
  return Call &&
         is_contained<StringRef>({abi::FindBoundsName, abi::RefineBoundsName},
                                 Call->getCalledOperand()->getName());
}

// Whether the pending tests must run before I. After I, memory may have
// changed, other threads may see the stores so far, or the thread may be gone.
static bool endsValueStretch(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return isa<FenceInst>(I) || (isExemptFromChecks(I) && isa<StoreInst>(I));
  const auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
  if (!Asm &&
      (!isa<IntrinsicInst>(Call) || !(Call->doesNotAccessMemory() ||
                                      Call->onlyAccessesInaccessibleMemory())))
    return true;
  const StringRef Text =
      Asm ? Asm->getAsmString() : Call->getCalledFunction()->getName();
  return any_of(ArrayRef<StringRef>{"bar", "bra", "exit", "fence", "griddep",
                                    "ret", "trap", "wait", "["},
                [Text](StringRef Word) { return Text.contains(Word); });
}

namespace {
class Tracker {
public:
  Tracker(FunctionContext &Context, ModuleFacts &Facts,
          const GuardedLoads &Guarded, FlagPool &Pool)
      : Context(Context), F(Context.F), Facts(Facts), Guarded(Guarded),
        Pool(Pool), Checks(Context, Pool),
        Calls(F, Context.Boundary, Facts.Memory, Checks, Pool, Context.Cfg),
        Branches(F, Facts.Effects) {}

  void run(ArrayRef<Body> All);

private:
  // The flags of one lane of some phis.
  struct FlagPhi {
    PHINode *Word;
    SmallVector<PHINode *, 1> Values;
    APInt Lane;
    bool NeedsNaN;
    bool NotesComputation;
  };

  Taint rawTaintOf(Value *V) const { return Checks.simplify(Taints.lookup(V)); }
  Taint taintOf(Value *V) { return Pool.resolveNaN(rawTaintOf(V), V); }
  void findPossiblyTainted();
  void findFlagShuffles(const Body &In);
  void addFlagPhis(BasicBlock &Block);
  void addOutcomes(BasicBlock &Block);
  bool isOptimizersOrOperators(Instruction &Branch) const;
  void feedFlagPhis(Instruction &Terminator);
  void reuseFlags(const FlagPhi &Flagged, BasicBlock &From);
  void useCheckedAddresses(Instruction &I);
  void visitTerminator(Instruction &I);
  Taint visitShuffle(CallInst &Shuffle);
  Taint visitCall(CallInst &Call);
  Taint visit(Instruction &I);
  Taint shrink(const Taint &T, Instruction &I, Instruction &Next);

  FunctionContext &Context;
  Function &F;
  ModuleFacts &Facts;
  const GuardedLoads &Guarded;
  FlagPool &Pool;
  Checkpoints Checks;
  CallFlags Calls;
  Choices Branches;
  // Tainted has the values that may depend on an unwritten value. Moved has
  // those that may be an unwritten value itself.
  SmallPtrSet<Value *, 32> Tainted, Moved;
  // The block being visited, as it was before checkpoints split it.
  SmallVector<Instruction *> Visited;
  DenseMap<Value *, Taint> Taints;
  DenseMap<BasicBlock *, SmallVector<FlagPhi, 0>> FlagPhis;

  // Lanes in different branches may meet in their shuffles, so either all of a
  // body's shuffles move flags or none does.
  SmallPtrSet<const Instruction *, 8> FlagShuffles;
};
} // namespace

// Whether the branch is not the user's: it is in a math function, or the
// optimizer made it. The optimizer freezes a condition that it tests earlier
// than the source does.
bool Tracker::isOptimizersOrOperators(Instruction &Branch) const {
  auto *Condition = dyn_cast<Instruction>(Branch.getOperand(0));
  const Instruction &Source =
      Condition && !hasLine(Branch) ? *Condition : Branch;
  return Facts.Origins.of(Source) == CodeOrigin::Operator ||
         isa_and_present<FreezeInst>(Condition);
}

void Tracker::findPossiblyTainted() {
  SmallVector<Value *> Sources(Taints.keys());
  for (Instruction &I : instructions(F))
    if (const std::optional<AccessedValue> T = AccessedValue::of(I);
        T ? Facts.isFollowed(I, PointsTo::of(T->What.Pointer, Facts.Cfg))
          : RegisterRead::of(I) || Calls.carries(I))
      Sources.push_back(&I);
  Moved.insert_range(Sources);
  for (SmallVector<Value *> Pending = Sources; !Pending.empty();)
    for (const Use &U : Pending.pop_back_val()->uses())
      if (!Moved.contains(U.getUser()) && mayMove(U)) {
        Moved.insert(U.getUser());
        Pending.push_back(U.getUser());
      }
  Tainted.insert_range(Sources);
  const auto Add = [&](Value *V) {
    if (Tainted.insert(V).second)
      Sources.push_back(V);
  };
  while (!Sources.empty()) {
    Value *V = Sources.pop_back_val();
    if (isa<BranchInst, SwitchInst>(V) &&
        !isOptimizersOrOperators(*cast<Instruction>(V)))
      for_each(Branches.tryToAdd(*cast<Instruction>(V)), Add);
    for (User *U : V->users())
      if (!isa<LoadInst>(U) && !isLookUp(*U))
        Add(U);
  }
}

void Tracker::findFlagShuffles(const Body &In) {
  SmallVector<Instruction *> Shuffles;
  for (BasicBlock *Block : post_order(In.Start))
    for (Instruction &I : *Block)
      if (movesBetweenLanes(I))
        Shuffles.push_back(&I);
  if (any_of(Shuffles, [this](Value *V) { return Tainted.contains(V); }))
    FlagShuffles.insert_range(Shuffles);
}

void Tracker::addFlagPhis(BasicBlock &Block) {
  SmallVector<PHINode *> Phis, Accumulators, Extremes;
  for (PHINode &Phi : Block.phis())
    if (Tainted.contains(&Phi) && Phi.getType()->isFloatingPointTy())
      (mayHideNaN(Phi) ? Extremes : Accumulators).push_back(&Phi);
    else if (Tainted.contains(&Phi))
      Phis.push_back(&Phi);
  (Extremes.size() <= threshold::MaxSeparateExtremes ? Phis : Accumulators)
      .append(Extremes);
  if (Accumulators.size() <= threshold::MaxSeparateAccumulators)
    Phis.append(std::exchange(Accumulators, {}));
  IRBuilder<> B(&Block, Block.begin());
  const auto Add = [&](ArrayRef<PHINode *> Values, const APInt &Lane,
                       bool NeedsNaN) {
    PHINode *Word = B.CreatePHI(B.getInt32Ty(), 2);
    const Taint Shared = Pool.known(Word, Lane);
    for (PHINode *Phi : Values)
      Taints[Phi].add(Shared.map([&](Term &T) {
        T.Is = Moved.contains(Phi) ? Change::Unknown : Change::Computed;
        T.NeedsNaN = NeedsNaN;
        if (NeedsNaN)
          T.Bits = APInt::getAllOnes(Phi->getType()->getScalarSizeInBits());
      }));
    FlagPhis[&Block].push_back(
        {Word, SmallVector<PHINode *, 1>(Values), Lane, NeedsNaN,
         any_of(Values, [this](Value *V) { return Moved.contains(V); })});
  };
  for (PHINode *Phi : Phis)
    for (const APInt &Lane : lanesOf(Phi->getType(), F.getDataLayout()))
      Add(Phi, Lane, false);
  NumSharedFlagPhis += !Accumulators.empty();
  if (!Accumulators.empty())
    Add(Accumulators, APInt(1, 1), true);
}

void Tracker::addOutcomes(BasicBlock &Block) {
  for (PHINode &Phi : Block.phis())
    for (PHINode *Condition : Branches.conditionsOf(Phi)) {
      const unsigned Width = taintWidth(Phi.getType(), F.getDataLayout());
      const Taint Outcome = Taints.lookup(Condition).map([Width](Term &T) {
        T = {T.Source, T.Mask, APInt::getAllOnes(Width), Change::Computed};
      });
      Taints[&Phi].add(Outcome);
    }
}

// The incoming blocks are added last, since checkpoints split them.
void Tracker::feedFlagPhis(Instruction &Terminator) {
  SmallSetVector<BasicBlock *, 2> Successors(from_range,
                                             successors(&Terminator));
  SmallVector<Checkpoints::Wanted> Incoming;
  SmallDenseMap<PHINode *, size_t> Indices;
  for (BasicBlock *Next : Successors)
    for (const FlagPhi &Flagged : FlagPhis.lookup(Next)) {
      Taint Sum;
      for (PHINode *Phi : Flagged.Values) {
        Value *V = Phi->getIncomingValueForBlock(Terminator.getParent());
        Sum.add(Flagged.NeedsNaN ? rawTaintOf(V)
                                 : taintOfLane(taintOf(V), Flagged.Lane));
      }
      Indices[Flagged.Word] = Incoming.size();
      Incoming.push_back({Sum, Flagged.NotesComputation});
    }
  const SmallVector<Value *> Words = Checks.flush(Terminator, Incoming);
  for (BasicBlock *Next : successors(&Terminator))
    for (const FlagPhi &Flagged : FlagPhis.lookup(Next))
      Flagged.Word->addIncoming(Words[Indices[Flagged.Word]],
                                Terminator.getParent());
  for (BasicBlock *Next : Successors)
    for (const FlagPhi &Flagged : FlagPhis.lookup(Next))
      reuseFlags(Flagged, *Terminator.getParent());
}

// Gives a value that feeds a phi the flag word that was just computed for that
// phi. Otherwise code after a loop would work out the gates of the last
// iteration again, and keep their operands in registers for that.
void Tracker::reuseFlags(const FlagPhi &Flagged, BasicBlock &From) {
  Value *V = Flagged.Values.front()->getIncomingValueForBlock(&From);
  const Taint T = rawTaintOf(V);
  if (!Flagged.NeedsNaN && Flagged.Lane.isAllOnes() && T.depth() != 0 &&
      is_contained(Visited, V) && all_of(T, [](const Term &Each) {
        return Each.Is == Change::Computed && Each.Bits.isAllOnes() &&
               !Each.NeedsNaN;
      }))
    Taints[V] = Pool.known(Flagged.Word->getIncomingValueForBlock(&From),
                           Flagged.Lane, Change::Computed);
}

void Tracker::visitTerminator(Instruction &I) {
  auto *Branch = dyn_cast<BranchInst>(&I);
  if ((isa<SwitchInst>(I) || (Branch && Branch->isConditional())) &&
      !isOptimizersOrOperators(I) && !Branches.contains(I))
    Checks.useBefore(I, {{bestLocation(I), taintOf(I.getOperand(0))}});
  feedFlagPhis(I);
  if (auto *Return = dyn_cast<ReturnInst>(&I); Return && I.getNumOperands())
    Calls.passResult(*Return, taintOf(Return->getReturnValue()));
}

Taint Tracker::visitShuffle(CallInst &Shuffle) {
  const unsigned DataOperand = isLaneShuffle(Shuffle);
  if (!FlagShuffles.contains(&Shuffle))
    return {};
  Value *Data = Shuffle.getArgOperand(DataOperand);
  const APInt Lane = APInt::getAllOnes(32);
  const bool MayMove = isLaneShuffle(Shuffle) && Moved.contains(Data);
  const Change Is = MayMove ? Change::Unknown : Change::Computed;
  Value *Word =
      Checks.emitFlags({taintOfLane(taintOf(Data), Lane), MayMove}, Shuffle);
  IRBuilder<> B(&Shuffle);
  if (!isLaneShuffle(Shuffle))
    return Pool.known(B.CreateIntrinsic(Intrinsic::nvvm_redux_sync_or,
                                        {Word, Shuffle.getArgOperand(1)}),
                      Lane, Is, /*IsShuffled=*/true);
  Instruction *Twin = Shuffle.clone();
  Twin->setOperand(DataOperand, B.CreateBitCast(Word, Data->getType()));
  Value *Received = B.Insert(Twin);
  if (Received->getType()->isStructTy())
    Received = B.CreateExtractValue(Received, 0);
  return Pool.known(B.CreateBitCast(Received, B.getInt32Ty()),
                    Lane.zext(taintWidth(Shuffle.getType(), F.getDataLayout())),
                    Is,
                    /*IsShuffled=*/true);
}

Taint Tracker::visitCall(CallInst &Call) {
  Checks.flush(Call);
  if (allocatesFromHeap(Call)) {
    IRBuilder<> B(Call.getNextNode());
    Checks.call(B, abi::MarkUnwrittenName,
                {emitAddress(B, &Call), Call.getArgOperand(0)});
  }
  if (!Calls.carries(Call))
    return {};
  return Calls.passArguments(Call, [this](Value *V) { return taintOf(V); });
}

// An unwritten index must be reported before the overflow that it causes.
void Tracker::useCheckedAddresses(Instruction &I) {
  SmallVector<std::pair<const DILocation *, Taint>> Uses;
  for (const AddressOperand &Each : Context.TestedOperands.lookup(&I))
    if (!Each.IsInStaticObject ||
        Facts.Origins.of(*Each.Where) != CodeOrigin::Operator)
      Uses.emplace_back(Each.Where, taintOf(Each.Operand));
  Checks.useBefore(I, Uses);
}

Taint Tracker::visit(Instruction &I) {
  useCheckedAddresses(I);
  if (AccessMarker::of(I) || isLookUp(I))
    return {};
  if (RegisterRead::of(I)) {
    Taint Result = rawTaintOf(I.getOperand(1));
    const unsigned Width = taintWidth(I.getType(), F.getDataLayout());
    if (Width == 0 || Facts.Origins.of(I) == CodeOrigin::Library)
      return Result;
    Term Own = Checks.addRegister(I);
    Own.Bits = APInt::getAllOnes(Width);
    Result.add(Own);
    return Result;
  }
  if (movesBetweenLanes(I))
    return visitShuffle(cast<CallInst>(I));
  if (!accessesOf(I).empty()) {
    const auto TaintOf = [this](Value *V) { return taintOf(V); };
    const Taint Result =
        AccessFollower{Facts, Context.Descriptors, Checks, Guarded, TaintOf}
            .follow(I);
    if (!Calls.carries(I))
      return Result;
  }
  if (endsValueStretch(I)) {
    if (auto *Call = dyn_cast<CallInst>(&I))
      return visitCall(*Call);
    Checks.flush(I);
  }
  if (I.mayReadOrWriteMemory() && !isa<CallInst>(I))
    return {};
  return propagate(I, [this](Value *V) { return rawTaintOf(V); }, Pool);
}

Taint Tracker::shrink(const Taint &T, Instruction &I, Instruction &Next) {
  if (T.size() <= threshold::MaxTaintTerms &&
      T.depth() <= threshold::MaxGateDepth)
    return Pool.mergeShuffled(T, Next);
  ++NumShrunkTaints;
  const Taint Resolved = Pool.resolveNaN(T, &I);
  Taint Result;
  for (const APInt &Lane : lanesOf(I.getType(), F.getDataLayout()))
    if (const Taint Part = taintOfLane(Resolved, Lane); !Part.empty())
      Result.add(
          Pool.known(Checks.emitFlags({Part, !Part.isComputed()}, Next), Lane,
                     Part.isComputed() ? Change::Computed : Change::Unknown));
  return Result;
}

void Tracker::run(ArrayRef<Body> All) {
  Taints = Calls.receiveArguments();
  findPossiblyTainted();
  for (const Body &Each : All)
    findFlagShuffles(Each);
  const ReversePostOrderTraversal<Function *> Blocks(&F);
  for (BasicBlock *Block : Blocks) {
    addFlagPhis(*Block);
    addOutcomes(*Block);
  }
  for (BasicBlock *Block : Blocks) {
    Checks.enter(*Block);
    Visited = to_vector(make_pointer_range(
        make_range(Block->getFirstNonPHIIt(), Block->end())));
    for (const auto [I, Next] : zip(Visited, drop_begin(Visited)))
      if (Taint T = shrink(visit(*I), *I, *Next); !T.empty())
        Taints[I] = std::move(T);
    visitTerminator(*Visited.back());
  }
  Branches.eraseConditions();
  Calls.followByValueCopies();
  Context.Frame.setExchange(Calls.ownExchange());
}

void uninit::trackValues(FunctionContext &Context, Bodies All,
                         const GuardedLoads &Guarded, ModuleFacts &Facts,
                         FlagPool &Pool) {
  Function &F = Context.F;
  if (All.empty())
    All.push_back({&F.getEntryBlock()});
  Tracker(Context, Facts, Guarded, Pool).run(All);
  restoreGuards(F, Guarded);
  if (!isKernel(F))
    return;
  for (const Body &Each : All) {
    auto Variables = to_vector(Facts.Memory.sharedVariablesOf(F));
    erase_if(Variables,
             [&Each](Value *GV) { return Each.TrustedShared.contains(GV); });
    poisonSharedMemory(*Each.Start, Variables);
  }
}
