#include "passes/uninit/UnrollLoadLoops.h"

#include "passes/access/Roots.h"
#include "passes/direct/ProofObligations.h"
#include "passes/support/Debug.h"
#include "passes/support/LoopVersions.h"
#include "passes/support/Thresholds.h"
#include "passes/uninit/FastBody.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumUnrolled, "uninit",
                  "Loops unrolled to overlap their loads");

static bool mustStayInOrder(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Asm =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return meetsOtherThreads(I) || (Asm && Asm->hasSideEffects());
}

// The number of words that one iteration tests. Returns 0 unless L is a short
// loop whose only accesses are loads through the kernel's arguments that the
// host proves.
static unsigned countOverlappingLoads(const Loop &L) {
  if (L.getNumBlocks() != 1 ||
      L.getHeader()->size() > threshold::MaxUnrolledBody ||
      (hasUnrollTransformation(&L) & TM_Disable))
    return 0;

  if (count_if(*L.getHeader(), IsaPred<CmpInst>) >
      threshold::MaxUnrolledComparisons)
    return 0;
  unsigned Words = 0;
  for (Instruction &I : *L.getHeader()) {
    if (I.mayWriteToMemory() || mustStayInOrder(I))
      return 0;
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      const uint64_t Size = I.getDataLayout().getTypeStoreSize(Load->getType());
      const Value *Root = commonRootOf(Load->getPointerOperand());
      if (!direct::provenAlignment(I, 0, Size) ||
          !isa<Argument, LoadInst>(Root))
        return 0;
      if (!uninit::isTrusted(I))
        Words += divideCeil(Size, 4);
    }
  }
  return Words;
}

// A division by a variable would cost a short loop more than it gains.
static bool hasCheapCount(const Loop &L, ScalarEvolution &SE) {
  const SCEV *Count = SE.getBackedgeTakenCount(&L);
  return !isa<SCEVCouldNotCompute>(Count) &&
         !SCEVExprContains(Count, [](const SCEV *Part) {
           const auto *Division = dyn_cast<SCEVUDivExpr>(Part);
           return Division && !isa<SCEVConstant>(Division->getRHS());
         });
}

void uninit::unrollLoadLoops(Function &Copy, FunctionAnalysisManager &FAM) {
  auto &LI = FAM.getResult<LoopAnalysis>(Copy);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(Copy);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(Copy);
  auto &AC = FAM.getResult<AssumptionAnalysis>(Copy);
  for (Loop *L : LI.getLoopsInPreorder()) {
    const unsigned Words = countOverlappingLoads(*L);
    if (Words == 0 || Words > threshold::WordsInFlight / 2 ||
        !hasCheapCount(*L, SE))
      continue;
    simplifyLoop(L, &DT, &LI, &SE, &AC, nullptr, /*PreserveLCSSA=*/false);
    formLCSSARecursively(*L->getOutermostLoop(), DT, &LI, &SE);
    ++NumUnrolled;
    UnrollLoopOptions How = {};
    How.Count = std::min(bit_floor(threshold::WordsInFlight / Words),
                         threshold::MaxUnrollCount);
    How.Runtime = true;
    How.AllowExpensiveTripCount = true;
    UnrollLoop(L, How, &LI, &SE, &DT, &AC,
               &FAM.getResult<TargetIRAnalysis>(Copy), nullptr,
               /*PreserveLCSSA=*/true);
  }
}
