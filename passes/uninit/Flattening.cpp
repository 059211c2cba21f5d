#include "passes/uninit/Flattening.h"

#include "passes/access/Access.h"
#include "passes/access/AccessNotes.h"
#include "passes/direct/Expressions.h"
#include "passes/direct/ProofObligations.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Thresholds.h"
#include "passes/uninit/FastBody.h"
#include "passes/uninit/Locals.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

CUDASAN_STATISTIC(NumFlattened, "uninit", "Branches whose loads were hoisted");

namespace {
// A conditional branch whose ways meet again at once.
struct Fork {
  BranchInst *Branch;
  // Null for a way that goes straight to the join.
  std::array<BasicBlock *, 2> Arms;
  BasicBlock *Join;

  static std::optional<Fork> at(BasicBlock &Head);

  SmallVector<Instruction *> body() const;
};
} // namespace

std::optional<Fork> Fork::at(BasicBlock &Head) {
  auto *Branch = dyn_cast<BranchInst>(Head.getTerminator());
  if (!Branch || !Branch->isConditional())
    return std::nullopt;
  const auto After = [](BasicBlock *Arm) {
    const bool IsArm = Arm->getSinglePredecessor() && Arm->phis().empty() &&
                       Arm->size() <= threshold::MaxFlattenedArm + 1;
    return IsArm ? Arm->getSingleSuccessor() : nullptr;
  };
  BasicBlock *First = Branch->getSuccessor(0),
             *Second = Branch->getSuccessor(1);
  std::optional<Fork> Found;
  if (After(First) == Second)
    Found = {Branch, {First, nullptr}, Second};
  else if (After(Second) == First)
    Found = {Branch, {nullptr, Second}, First};
  else if (After(First) && After(First) == After(Second))
    Found = {Branch, {First, Second}, After(First)};
  // A loop's back edge holds its pragmas.
  const auto HasPragmas = [](BasicBlock *Block) {
    return Block && Block->getTerminator()->hasMetadata(LLVMContext::MD_loop);
  };
  if (!Found || Found->Join == &Head || HasPragmas(&Head) ||
      any_of(Found->Arms, HasPragmas))
    return std::nullopt;
  return Found;
}

SmallVector<Instruction *> Fork::body() const {
  SmallVector<Instruction *> Body;
  for (BasicBlock *Arm : Arms)
    if (Arm)
      append_range(Body, make_pointer_range(drop_end(*Arm)));
  return Body;
}

static bool canAlwaysRun(Instruction &I) {
  if (isa<LoadInst>(I))
    return direct::fieldOf(I).has_value();
  if (isa<CallInst>(I) && (!isa<IntrinsicInst>(I) || I.mayReadOrWriteMemory()))
    return false;
  return !RegisterRead::of(I) && !isa<PHINode, IntToPtrInst>(I) &&
         I.getOpcode() != Instruction::FDiv && isSafeToSpeculativelyExecute(&I);
}

// Whether I is a load that gets no bounds check and starts no look-up. Either
// would have to stay under the branch.
static bool canBeGuarded(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load || !Load->isSimple() || isTrusted(I) ||
      !(I.getType()->isIntOrIntVectorTy() || I.getType()->isFPOrFPVectorTy()))
    return false;
  const MaybeAlign Proven = direct::provenAlignment(
      I, 0, I.getDataLayout().getTypeStoreSize(I.getType()));
  return Proven && *Proven >= std::min(Load->getAlign(),
                                       widestAccess(*Load->getPointerOperand(),
                                                    *I.getFunction()));
}

// Whether Condition depends only on the launch's arguments and shape. Any other
// branch may be the use of an unwritten value, and must stay.
static bool followsFromLaunch(Value *Condition) {
  constexpr size_t MostParts = 64;
  SmallSetVector<Value *, 16> Parts;
  Parts.insert(Condition);
  for (size_t Next = 0; Next < Parts.size(); ++Next) {
    auto *I = dyn_cast<Instruction>(Parts[Next]);
    if (!I || direct::fieldOf(*I))
      continue;
    if (Parts.size() > MostParts ||
        !(isa<PHINode, BinaryOperator>(I) || canAlwaysRun(*I)))
      return false;
    Parts.insert_range(I->operand_values());
  }
  return true;
}

static void hoistArm(BasicBlock &Arm, Value *IsTaken, BranchInst &Branch,
                     GuardedLoads &Loads) {
  SmallDenseMap<Value *, Value *> Narrowed = {{nullptr, IsTaken}};
  for (Instruction &I : make_early_inc_range(drop_end(Arm))) {
    I.moveBefore(Branch.getIterator());
    IRBuilder<> B(&I);
    if (canAlwaysRun(I)) {
      I.dropUBImplyingAttrsAndMetadata();
    } else {
      WeakTrackingVH &Guard = Loads[cast<LoadInst>(&I)];
      Value *&Both = Narrowed[Guard];
      if (!Both)
        Both = B.CreateLogicalAnd(IsTaken, Guard);
      Guard = Both;
      I.setMetadata(tag::PinnedLoad, MDNode::get(I.getContext(), {}));
    }
  }
}

static void flatten(const Fork &F, GuardedLoads &Loads) {
  BasicBlock *Head = F.Branch->getParent();
  IRBuilder<> B(F.Branch);
  Value *Condition = F.Branch->getCondition();
  if (F.Arms[0])
    hoistArm(*F.Arms[0], Condition, *F.Branch, Loads);
  if (F.Arms[1])
    hoistArm(*F.Arms[1], B.CreateNot(Condition), *F.Branch, Loads);
  for (PHINode &Phi : F.Join->phis()) {
    const auto Take = [&](BasicBlock *Arm) {
      return Phi.removeIncomingValue(Arm ? Arm : Head,
                                     /*DeletePHIIfEmpty=*/false);
    };
    Value *IfTrue = Take(F.Arms[0]), *IfFalse = Take(F.Arms[1]);
    Phi.addIncoming(
        IfTrue == IfFalse ? IfTrue : B.CreateSelect(Condition, IfTrue, IfFalse),
        Head);
  }
  B.CreateBr(F.Join);
  F.Branch->eraseFromParent();
  for (BasicBlock *Arm : F.Arms)
    if (Arm)
      Arm->eraseFromParent();
  MergeBlockIntoPredecessor(F.Join);
}

static bool isWorthFlattening(const Fork &F) {
  SmallVector<Instruction *> Rest = F.body();
  erase_if(Rest, [](Instruction *I) { return canAlwaysRun(*I); });
  return !Rest.empty() && all_of(make_pointee_range(Rest), canBeGuarded) &&
         followsFromLaunch(F.Branch->getCondition());
}

GuardedLoads uninit::flattenLoads(Function &Copy) {
  GuardedLoads Loads;
  // Inner forks come first. Flattening erases blocks.
  for (const WeakVH &Head : SmallVector<WeakVH>(post_order(&Copy)))
    while (Head) {
      const std::optional<Fork> Found = Fork::at(*cast<BasicBlock>(Head));
      if (!Found || !isWorthFlattening(*Found))
        break;
      flatten(*Found, Loads);
      ++NumFlattened;
    }
  return Loads;
}

// The host proves the address V, so V is made of arithmetic alone and can move.
static void computeBefore(Value *V, Instruction &Point) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent() != Point.getParent() || I->comesBefore(&Point))
    return;
  for (Value *Operand : I->operand_values())
    computeBefore(Operand, Point);
  I->moveBefore(Point.getIterator());
}

// The loads share a block, so that the back end can still fuse them.
static void guardTogether(ArrayRef<LoadInst *> Loads, Value *Guard) {
  CUDASAN_ASSERT(Guard, "a pinned load was cloned, and has no guard");
  LoadInst &First = *Loads.front();
  for (LoadInst *Load : Loads)
    computeBefore(Load->getPointerOperand(), First);
  BasicBlock *Head = First.getParent();
  Instruction *End = SplitBlockAndInsertIfThen(Guard, &First, false);
  BasicBlock *Join = First.getParent();
  for (LoadInst *Load : Loads) {
    Load->setMetadata(tag::PinnedLoad, nullptr);
    Load->moveBefore(End->getIterator());
    PHINode *Result = PHINode::Create(Load->getType(), 2, "", Join->begin());
    Load->replaceAllUsesWith(Result);
    Result->addIncoming(Load, End->getParent());
    // Zero, because ptxas would keep an undefined value in a register from the
    // kernel's start.
    Result->addIncoming(Constant::getNullValue(Load->getType()), Head);
  }
}

void uninit::restoreGuards(Function &F, const GuardedLoads &Loads) {
  SmallVector<SmallVector<LoadInst *>> Runs;
  LoadInst *Last = nullptr;
  for (Instruction &I : instructions(F))
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && isPinnedLoad(I)) {
      if (!Last || Loads.lookup(Last) != Loads.lookup(Load))
        Runs.emplace_back();
      Runs.back().push_back(Last = Load);
    } else if (I.mayWriteToMemory() || I.isTerminator()) {
      Last = nullptr;
    }
  for (const ArrayRef<LoadInst *> Run : Runs)
    guardTogether(Run, Loads.lookup(Run.front()));
}
