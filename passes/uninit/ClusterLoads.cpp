#include "passes/uninit/ClusterLoads.h"

#include "passes/access/Access.h"
#include "passes/access/Address.h"
#include "passes/support/Debug.h"
#include "passes/support/Thresholds.h"
#include "passes/uninit/FastBody.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumClustered, "uninit", "Loads moved up past stores");

namespace {
// Stores at constant distances from each other, with no other effect between.
struct StoreRun {
  struct Bytes {
    int64_t Begin, End;
  };

  StoreInst *First;
  AddressFamily::Key Family;
  SmallVector<Bytes, 8> Written = {};
  size_t MovedLoads = 0;
};
} // namespace

static std::pair<AddressFamily::Key, StoreRun::Bytes> placeOf(Instruction &I) {
  const DataLayout &DL = I.getDataLayout();
  const AddressFamily Family =
      AddressFamily::of(Address::of(getLoadStorePointerOperand(&I), DL));
  const int64_t Size = DL.getTypeStoreSize(getLoadStoreType(&I));
  return {Family.Variable,
          {Family.Constant, wrappingAdd(Family.Constant, Size)}};
}

// Adds what must move, in order, for V to be known at Point.
static bool collectOffsets(Value *V, Instruction &Point,
                           SmallSetVector<Instruction *, 4> &Moves) {
  constexpr size_t MostMoves = 8;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent() != Point.getParent() || I->comesBefore(&Point))
    return true;
  const bool IsOffset = isa<GetElementPtrInst, CastInst>(I) ||
                        (isa<BinaryOperator>(I) && !I->isIntDivRem() &&
                         isa<Constant>(I->getOperand(1)));
  if (!IsOffset || !all_of(I->operand_values(), [&](Value *Operand) {
        return collectOffsets(Operand, Point, Moves);
      }))
    return false;
  Moves.insert(I);
  return Moves.size() <= MostMoves;
}

// Returns false if the load ends the run.
static bool moveUp(LoadInst &Load, StoreRun &Run) {
  const auto [Family, Own] = placeOf(Load);
  if (Family != Run.Family)
    return true;
  SmallSetVector<Instruction *, 4> Moves;
  if (++Run.MovedLoads > threshold::MaxClusteredLoads ||
      any_of(Run.Written,
             [Own = Own](StoreRun::Bytes Other) {
               return Other.Begin < Own.End && Own.Begin < Other.End;
             }) ||
      !collectOffsets(Load.getPointerOperand(), *Run.First, Moves))
    return false;
  Moves.insert(&Load);
  for (Instruction *I : Moves)
    I->moveBefore(Run.First->getIterator());
  ++NumClustered;
  return true;
}

void uninit::clusterLoads(Function &F) {
  for (BasicBlock &Block : F) {
    std::optional<StoreRun> Run;
    for (Instruction &I : make_early_inc_range(Block)) {
      auto *Load = dyn_cast<LoadInst>(&I);
      auto *Store = dyn_cast<StoreInst>(&I);
      if (Load && Load->isSimple()) {
        if (Run && !moveUp(*Load, *Run))
          Run.reset();
      } else if (Store && Store->isSimple() && !isExemptFromChecks(I) &&
                 !isTrusted(I)) {
        const auto [Family, Own] = placeOf(I);
        if (!Run || Run->Family != Family)
          Run = {Store, Family};
        Run->Written.push_back(Own);
      } else if (I.mayHaveSideEffects() || I.mayReadFromMemory() ||
                 (isa<CallBase>(I) && cast<CallBase>(I).isConvergent())) {
        Run.reset();
      }
    }
  }
}
