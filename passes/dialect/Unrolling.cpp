#include "passes/dialect/Unrolling.h"

#include "passes/support/Thresholds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

static bool indexesLocal(const Loop &L) {
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      if (isa<GetElementPtrInst>(I) && !L.hasLoopInvariantOperands(&I) &&
          isa<AllocaInst>(getUnderlyingObjectAggressive(&I)))
        return true;
  return false;
}

void cudasan::requestFullUnrolling(Loop &L,
                                   LoopStandardAnalysisResults &Analyses) {
  if (hasUnrollTransformation(&L) != TM_Unspecified || !indexesLocal(L))
    return;
  const uint64_t Count = Analyses.SE.getSmallConstantTripCount(&L);
  const SmallPtrSet<const Value *, 1> Ignored;
  const UnrollCostEstimator Body(&L, Analyses.TTI, Ignored, /*BEInsns=*/2);
  if (Count && Body.canUnroll() &&
      Count * Body.getRolledLoopSize() <= threshold::MaxUnrolledOverLocal)
    addStringMetadataToLoop(&L, "llvm.loop.unroll.full", 1);
}
