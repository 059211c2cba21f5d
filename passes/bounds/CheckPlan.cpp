#include "passes/bounds/CheckPlan.h"

#include "passes/access/Access.h"
#include "passes/access/AccessMarkers.h"
#include "passes/access/AccessNotes.h"
#include "passes/access/PointerDifferences.h"
#include "passes/access/Roots.h"
#include "passes/direct/ProofObligations.h"
#include "passes/ptx/MatrixDescriptors.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/Ignorelist.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumChecked, "bounds", "Accesses checked");
CUDASAN_STATISTIC(NumProven, "bounds", "Accesses proven safe");
CUDASAN_STATISTIC(NumIgnored, "bounds", "Accesses that an ignorelist exempts");
CUDASAN_STATISTIC(NumUncheckable, "bounds",
                  "Accesses whose address has no bounds");
CUDASAN_STATISTIC(NumGroups, "bounds", "Branches that the checks share");

constexpr int64_t MaxRangeBytes = int64_t(1) << 30;

// Whether the code after I may never run, or not for a long time. Its checks
// then cannot move above I.
static bool endsStretch(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->willReturn())
    return false;
  if (const auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return any_of(
        ArrayRef<StringRef>{"exit", "trap", "ret", "bra", "bar"},
        [Asm](StringRef Op) { return Asm->getAsmString().contains(Op); });
  const Function *Callee = Call->getCalledFunction();
  return !Callee || !Callee->isIntrinsic() || Call->doesNotReturn() ||
         Callee->getName().contains("bar");
}

// The back end fuses neighbouring accesses on the strength of the first one's
// alignment, so what the hardware demands depends on the bytes that follow.
static void limitAlignment(Site &S, uint64_t Following) {
  S.Alignment = std::min(S.Alignment, Align(bit_floor(Following)));
}

static void limitAlignments(CheckedRange &R) {
  for (Site &S : R.Sites)
    if (!S.IsAlignmentExact)
      limitAlignment(S, R.VariableSize ? 1 : R.High - S.Offset);
}

namespace {
// Moves computations up within one block.
class BlockSchedule {
public:
  explicit BlockSchedule(BasicBlock &Block) : Block(Block) {
    unsigned Next = 2, LastWrite = 0;
    for (Instruction &I : Block) {
      Slots[&I] = {Next, LastWrite};
      if (I.mayWriteToMemory())
        LastWrite = Next;
      Next += 2;
    }
  }

  // Load must stay below the check at Point.
  void pinBelow(Instruction &Load, Instruction &Point) {
    unsigned &Floor = Slots[&Load].Floor;
    Floor = std::max(Floor, Slots.lookup(&Point).Position);
  }

  // Makes all of Values available before Point, or changes nothing.
  bool hoist(ArrayRef<Value *> Values, Instruction &Point) {
    const unsigned Position = Slots.lookup(&Point).Position;
    SmallSetVector<Instruction *, 16> Moves;
    if (!all_of(Values,
                [&](Value *V) { return collect(V, Position, Moves, 0); }))
      return false;
    for (Instruction *I : Moves) {
      I->moveBefore(Point.getIterator());
      Slots[I].Position = Position - 1;
    }
    return true;
  }

private:
  struct Slot {
    unsigned Position;
    // The position that a load cannot move above.
    unsigned Floor;
  };

  bool canMove(Instruction &I, unsigned Position) const {
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return Load->isSimple() && !isPinnedLoad(I) &&
             Slots.lookup(&I).Floor < Position;
    auto *Call = dyn_cast<CallBase>(&I);
    return !I.mayHaveSideEffects() && !isa<AllocaInst>(I) &&
           !(Call && Call->isConvergent()) &&
           (!I.mayReadFromMemory() || Slots.lookup(&I).Floor < Position);
  }

  bool collect(Value *V, unsigned Position,
               SmallSetVector<Instruction *, 16> &Moves, unsigned Depth) const {
    constexpr unsigned MaxDepth = 24;
    auto *I = dyn_cast_or_null<Instruction>(V);
    if (!I || I->getParent() != &Block || Slots.lookup(I).Position < Position ||
        Moves.contains(I))
      return true;
    if (Depth == MaxDepth || Slots.lookup(I).Position == Position ||
        !canMove(*I, Position))
      return false;
    for (Value *Operand : I->operand_values())
      if (!collect(Operand, Position, Moves, Depth + 1))
        return false;
    Moves.insert(I);
    return true;
  }

  BasicBlock &Block;
  DenseMap<const Instruction *, Slot> Slots;
};

struct Candidate {
  Instruction *Inst;
  CheckedRange Range;
};

class Planner {
public:
  Planner(const FunctionContext &Context, Provenance &Roots,
          ValueRanges &Ranges, bool Merge)
      : Cfg(Context.Cfg), Ignored(Context.Ignored), Roots(Roots),
        Ranges(Ranges),
        DT(Context.FAM.getResult<DominatorTreeAnalysis>(Context.F)),
        Merge(Merge) {}

  SmallVector<Candidate, 0> collect(BasicBlock &Block);
  void arrange(BasicBlock &Block, MutableArrayRef<Candidate> Candidates);

  CheckPlan Plan;

private:
  struct OpenRange {
    size_t Group, Index;
    int64_t Constant;
  };
  struct DoneCheck {
    size_t Group;
    Site What;
  };

  bool isProven(CheckedRange &R, Instruction &I);
  bool mayChangeBlock(const Access &A);
  void add(Instruction &I, CheckedRange R, SmallVectorImpl<Candidate> &List);
  std::optional<size_t> findEarlierCheck(const Candidate &C,
                                         const AddressFamily &Family) const;
  std::optional<size_t> joinRange(const Candidate &C,
                                  const AddressFamily &Family);
  size_t joinGroup(const Candidate &C, BlockSchedule &Schedule);
  size_t place(const Candidate &C, BlockSchedule &Schedule);

  const Config &Cfg;
  const IgnoredChecks &Ignored;
  Provenance &Roots;
  ValueRanges &Ranges;
  const DominatorTree &DT;
  const bool Merge;
  size_t FirstOpenGroup = 0;
  std::map<AddressFamily::Key, OpenRange> OpenRanges;
  std::map<std::pair<AddressFamily::Key, int64_t>, DoneCheck> DoneChecks;
};
} // namespace

static bool hasNarrowOffset(const CheckedRange &R, const ConstantRange &Offset,
                            const Instruction &I) {
  const bool IsShared =
      R.Object->Storage && isInSharedSpace(*R.Object->Storage);
  // In PTX, the address of shared memory has only 32 bits.
  if (IsShared && R.Pointer &&
      (isLifted(*I.getModule()) || (isa<CallInst>(I) && !isa<MemIntrinsic>(I))))
    return true;
  return Offset.getMinSignedBits() <= 30 &&
         (IsShared || R.Object->Size.value_or(MaxRangeBytes) < MaxRangeBytes);
}

bool Planner::isProven(CheckedRange &R, Instruction &I) {
  const ConstantRange Offset =
      R.Object ? Ranges.ofOffset(R.Where, &I) : ConstantRange::getFull(64);
  R.HasNarrowOffset = R.Object && hasNarrowOffset(R, Offset, I);
  if (R.VariableSize)
    return false;
  const Site &S = R.Sites.front();
  const Align Needed = S.Alignment;
  if (const MaybeAlign Proven =
          direct::provenAlignment(I, R.AccessIndex, R.High)) {
    R.IsInBounds = true;
    return *Proven >= Needed || !R.hasAddress();
  }
  if (!R.Object)
    return false;
  const auto Extent = int64_t(R.Object->Size.value_or(0));
  R.IsInBounds =
      Offset.isAllNonNegative() && Offset.getSignedMax().sle(Extent - R.High);
  if (!R.IsInBounds || !R.hasAddress())
    return R.IsInBounds;
  const DataLayout &DL = I.getDataLayout();
  return R.Where.Base->getPointerAlignment(DL) >= Needed &&
         isAligned(Needed, R.Where.Constant) &&
         R.Where.hasTermsAlignedTo(Needed, DL);
}

void Planner::add(Instruction &I, CheckedRange R,
                  SmallVectorImpl<Candidate> &List) {
  if (isProven(R, I)) {
    ++Plan.Proven;
    ++NumProven;
    CUDASAN_DEBUG(Cfg, "bounds", "proven:" << I);
    return;
  }
  R.Sites.front().Where = bestLocation(I);
  if (Ignored.ignoresBounds(R.Sites.front().Where)) {
    ++NumIgnored;
    CUDASAN_DEBUG(Cfg, "bounds", "ignored:" << I);
    return;
  }
  ++NumChecked;
  CUDASAN_DEBUG(Cfg, "bounds", "checked:" << I);
  ++Plan.Checked;
  R.Sites.front().IsAtomic = R.Sites.front().Type == abi::AccessType::Write &&
                             ptx::syncEffectsOf(I).IsAtomic &&
                             !isa<StoreInst>(I);
  R.IsRebased = R.Pointer && R.Role != AccessRole::MatrixEnd &&
                Roots.isRebased(R.Pointer);
  if (!R.Object)
    R.Limits = Roots.boundsOf(R.Pointer);
  List.push_back({&I, std::move(R)});
}

static CheckedRange rangeOf(const AccessMarker &Marker) {
  CheckedRange R;
  R.Where = Marker.Where;
  R.High = int64_t(Marker.Size);
  R.Sites.push_back({nullptr, 0, uint32_t(Marker.Size), Align(1), Marker.Type});
  R.Object = Marker.Object;
  return R;
}

static CheckedRange rangeOf(const Access &A, unsigned Index) {
  CheckedRange R;
  R.IsActive = A.IsActive;
  R.IsSkippable = A.IsSkippable;
  R.AccessIndex = Index;
  R.Role = A.Role;
  R.Pointer = A.Pointer;
  R.Where = Address::of(A.Pointer, A.Inst->getDataLayout());
  R.Object = StaticObject::of(R.Where.Base);
  const uint64_t Size = A.constantSize().value_or(MaxRangeBytes);
  if (Size < uint64_t(MaxRangeBytes))
    R.High = int64_t(Size);
  else
    R.VariableSize = A.Size;
  const Align Needed =
      A.IsAlignmentExact
          ? A.Alignment
          : std::min(A.Alignment,
                     widestAccess(*A.Pointer, *A.Inst->getFunction()));
  R.Sites.push_back(
      {nullptr, 0, uint32_t(R.High), Needed, A.Type, A.IsAlignmentExact});
  return R;
}

// A pointer difference may lead from one block's shared memory to another's,
// and then says nothing about the address in this block's.
bool Planner::mayChangeBlock(const Access &A) {
  return A.IsMapped && Roots.isRebased(A.Pointer);
}

SmallVector<Candidate, 0> Planner::collect(BasicBlock &Block) {
  SmallVector<Candidate, 0> List;
  for (Instruction &I : Block) {
    if (const std::optional<AccessMarker> Marker = AccessMarker::of(I);
        Marker && !hasRebasingOffset(I))
      add(I, rangeOf(*Marker), List);
    for (const auto &[Index, A] : enumerate(boundedAccessesOf(I))) {
      if (A.constantSize() == 0 || ptx::isFollowedInBatch(A))
        continue;
      if (isCheckable(A) && !mayChangeBlock(A))
        add(I, rangeOf(A, Index), List);
      else
        ++NumUncheckable;
    }
  }
  return List;
}

std::optional<size_t>
Planner::findEarlierCheck(const Candidate &C,
                          const AddressFamily &Family) const {
  const auto Found = DoneChecks.find({Family.Variable, Family.Constant});
  if (Found == DoneChecks.end())
    return std::nullopt;
  const auto &[Group, Done] = Found->second;
  const Site &Wanted = C.Range.Sites.front();
  // A region of a pool may be read-only.
  if (!C.Range.Object && Wanted.Type == abi::AccessType::Write &&
      Done.Type == abi::AccessType::Read)
    return std::nullopt;
  if (Done.Size >= Wanted.Size && Done.Alignment >= Wanted.Alignment &&
      DT.dominates(Plan.Groups[Group].Before->getParent(), C.Inst->getParent()))
    return Group;
  return std::nullopt;
}

std::optional<size_t> Planner::joinRange(const Candidate &C,
                                         const AddressFamily &Family) {
  const auto Found = OpenRanges.find(Family.Variable);
  if (Found == OpenRanges.end())
    return std::nullopt;
  const OpenRange &Open = Found->second;
  const auto Distance = int64_t(uint64_t(Family.Constant) - Open.Constant);
  if (Distance <= -MaxRangeBytes / 2 || Distance >= MaxRangeBytes / 2)
    return std::nullopt;
  CheckedRange &R = Plan.Groups[Open.Group].Ranges[Open.Index];
  R.Sites.push_back(C.Range.Sites.front());
  R.Sites.back().Offset = int32_t(Distance);
  R.Low = std::min(R.Low, Distance);
  R.High = std::max(R.High, Distance + C.Range.High);
  R.IsInBounds &= C.Range.IsInBounds;
  R.HasNarrowOffset &= C.Range.HasNarrowOffset;
  R.IsRebased |= C.Range.IsRebased;
  return Open.Group;
}

size_t Planner::joinGroup(const Candidate &C, BlockSchedule &Schedule) {
  const CheckedRange &R = C.Range;
  SmallVector<Value *> Inputs{R.Pointer, R.VariableSize, R.IsActive};
  append_range(Inputs, R.Limits.Words);
  for (const Address::Term &T : R.Where.Terms)
    Inputs.push_back(T.Index);

  const size_t End = Plan.Groups.size();
  size_t Group =
      End - std::min(End - FirstOpenGroup, threshold::MaxGroupsToLookBack);
  while (Group < End &&
         (Plan.Groups[Group].Ranges.size() >= threshold::MaxRangesPerGroup ||
          !Schedule.hoist(Inputs, *Plan.Groups[Group].Before)))
    ++Group;
  if (Group == End)
    Plan.Groups.push_back({C.Inst, {}});
  Plan.Groups[Group].Ranges.push_back(R);
  return Group;
}

// Returns the group that checks the candidate.
size_t Planner::place(const Candidate &C, BlockSchedule &Schedule) {
  if (!C.Range.Pointer || C.Range.VariableSize)
    return joinGroup(C, Schedule);
  AddressFamily Family = AddressFamily::of(C.Range.Where);
  // Only accesses under one predicate can stand for each other.
  if (C.Range.IsActive)
    Family.Variable.emplace_back(C.Range.IsActive, 0, 0);
  if (const std::optional<size_t> Group = findEarlierCheck(C, Family))
    return *Group;
  std::optional<size_t> Group = joinRange(C, Family);
  if (!Group) {
    Group = joinGroup(C, Schedule);
    OpenRanges[Family.Variable] = {
        *Group, Plan.Groups[*Group].Ranges.size() - 1, Family.Constant};
  }
  DoneChecks[{Family.Variable, Family.Constant}] = {*Group,
                                                    C.Range.Sites.front()};
  return *Group;
}

// A plain build fuses neighbouring accesses, and faults if the fused access is
// misaligned. Checks that recover keep them apart, so this gives each access
// the alignment that fusing would have demanded.
static void settleAlignments(MutableArrayRef<Candidate> Candidates) {
  std::map<AddressFamily::Key, int64_t> Ends;
  for (const bool IsSecondPass : {false, true})
    for (Candidate &C : Candidates) {
      Site &S = C.Range.Sites.front();
      if (!C.Range.Pointer || C.Range.VariableSize || S.IsAlignmentExact)
        continue;
      const AddressFamily Family = AddressFamily::of(C.Range.Where);
      const int64_t OwnEnd = wrappingAdd(Family.Constant, C.Range.High);
      int64_t &End = Ends.try_emplace(Family.Variable, OwnEnd).first->second;
      End = std::max(End, OwnEnd);
      if (IsSecondPass) {
        limitAlignment(S, uint64_t(End) - Family.Constant);
        S.IsAlignmentExact = true;
      }
    }
}

void Planner::arrange(BasicBlock &Block,
                      MutableArrayRef<Candidate> Candidates) {
  if (!Merge) {
    if (Cfg.RecoversBounds && !Block.getParent()->hasOptNone())
      settleAlignments(Candidates);
    for (Candidate &C : Candidates)
      Plan.Groups.push_back({C.Inst, {std::move(C.Range)}});
    return;
  }
  const auto StartStretch = [this] {
    FirstOpenGroup = Plan.Groups.size();
    OpenRanges.clear();
  };
  StartStretch();
  BlockSchedule Schedule(Block);
  for (Instruction *I : to_vector(make_pointer_range(Block))) {
    for (; !Candidates.empty() && Candidates.front().Inst == I;
         Candidates = Candidates.drop_front()) {
      const size_t Group = place(Candidates.front(), Schedule);
      Schedule.pinBelow(*I, *Plan.Groups[Group].Before);
    }
    // ptxas serializes the products after a fence if a branch comes between
    // them. So their checks get a place before it.
    if (ptx::isMatrixFence(*I))
      Plan.Groups.push_back({I, {}});
    if (endsStretch(*I))
      StartStretch();
  }
}

CheckPlan cudasan::planChecks(const FunctionContext &Context, Provenance &Roots,
                              ValueRanges &Ranges, bool Merge) {
  Planner P(Context, Roots, Ranges, Merge && !Context.Cfg.RecoversBounds);
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Context.F)) {
    SmallVector<Candidate, 0> Candidates = P.collect(*Block);
    P.arrange(*Block, Candidates);
  }
  erase_if(P.Plan.Groups, [](const CheckGroup &G) { return G.Ranges.empty(); });
  for (CheckGroup &Group : P.Plan.Groups)
    for_each(Group.Ranges, limitAlignments);
  NumGroups += P.Plan.Groups.size();
  return std::move(P.Plan);
}
