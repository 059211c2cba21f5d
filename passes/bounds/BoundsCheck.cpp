#include "passes/bounds/BoundsCheck.h"

#include "passes/bounds/EmitChecks.h"
#include "passes/bounds/LoopGuards.h"
#include "passes/bounds/MemberArrays.h"
#include "passes/bounds/Remarks.h"
#include "passes/bounds/Scopes.h"
#include "passes/bounds/TensorCopies.h"
#include "passes/bounds/Textures.h"
#include "passes/bounds/WideIndices.h"
#include "passes/calls/BoundsRefresh.h"
#include "passes/support/Config.h"
#include "passes/support/Target.h"

#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;
using namespace cudasan;

static void simplifyLoops(Function &F) {
  DominatorTree DT(F);
  LoopInfo LI(DT);
  for (Loop *L : to_vector(LI))
    simplifyLoop(L, &DT, &LI, nullptr, nullptr, nullptr, false);
}

static void passBounds(const OutgoingPointer &Out, Provenance &Roots) {
  const Bounds Limits = Roots.boundsOf(*Out.Pointer);
  IRBuilder<> B(cast<Instruction>(Out.Words.front()->getUser()));
  Out.Words[0]->set(Limits.begin());
  Out.Words[1]->set(emitOutgoingEnd(B, Out, Limits));
  Out.Words[2]->set(
      emitOrigin(B, Limits.origin(), Roots.isRebased(*Out.Pointer)));
}

static bool hasRebasedRange(const CheckPlan &Plan) {
  return any_of(Plan.Groups, [](const CheckGroup &Group) {
    return any_of(Group.Ranges,
                  [](const CheckedRange &R) { return R.IsRebased; });
  });
}

static void listTestedOperands(const CheckPlan &Plan,
                               FunctionContext &Context) {
  for (const CheckGroup &Group : Plan.Groups)
    for (const CheckedRange &R : Group.Ranges) {
      const DILocation *Where = R.Sites.front().Where;
      // The address of a masked lane may be anything.
      if (R.IsActive || !Where)
        continue;
      Value *Address = R.Pointer ? R.Pointer : R.Where.Terms.front().Index;
      for (Value *Operand : {Address, R.VariableSize})
        if (Operand)
          Context.TestedOperands[Group.Before].push_back(
              {Where, Operand, R.Object.has_value()});
    }
}

namespace {

class BoundsInstrumenter final : public Instrumenter {
public:
  explicit BoundsInstrumenter(const Config &Cfg) : Cfg(Cfg) {}

  void analyze(Module &M, const CallBoundaries &) override {
    Freeing.emplace(M, Cfg);
  }
  void reshape(Function &F, FunctionBoundary &Boundary) override {
    finishScopes(F, Boundary);
  }
  void plan(FunctionContext &Context) override;
  void emit(FunctionContext &Context) override;
  void duplicate(FunctionContext &Context) override {
    versionLoops(Context.F, Loops);
  }

private:
  const Config &Cfg;
  std::optional<FreeingCalls> Freeing;

  // Of the current function.
  std::optional<Provenance> Roots;
  CheckPlan Plan;
  SmallVector<GuardedLoop> Loops;
};

} // namespace

void BoundsInstrumenter::plan(FunctionContext &Context) {
  Function &F = Context.F;
  FunctionAnalysisManager &FAM = Context.FAM;
  const bool Optimize = Cfg.OptimizeChecks && !F.hasOptNone();
  if (Optimize)
    simplifyLoops(F);
  FAM.clear(F, F.getName());
  insertBoundsRefreshes(F, *Freeing);
  if (Cfg.ChecksBounds)
    checkTensorCopies(Context);

  Roots.emplace(F, Context.Boundary, Context.Calls, Context.Descriptors,
                Context.Direct);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  ValueRanges Ranges(FAM.getResult<LazyValueAnalysis>(F), SE);
  Plan = Cfg.ChecksBounds ? planChecks(Context, *Roots, Ranges, Optimize)
                          : CheckPlan();
  emitRemarks(F, Plan);
  for (const OutgoingPointer &Out : Context.Boundary.Outgoing)
    passBounds(Out, *Roots);
  Loops.clear();
  if (Optimize)
    Loops = guardLoops(Plan, FAM.getResult<LoopAnalysis>(F), SE, Ranges);
  FAM.clear(F, F.getName());
  // Expanding a loop's count may have put a cast of a parameter above the
  // locals.
  gatherAllocas(F);

  listTestedOperands(Plan, Context);
  Context.SearchesFrame |=
      Roots->looksUpArbitraryPointers() || hasRebasedRange(Plan);
}

void BoundsInstrumenter::emit(FunctionContext &Context) {
  const CheckEmitter Emitter{Cfg, Context.Calls, Context.Descriptors, *Roots,
                             Context.Frame};
  Emitter.emit(Plan);
  if (Cfg.ChecksBounds)
    checkTextures(Context);
  const DominatorTree DT(Context.F);
  Roots->placeLookUps(DT, LoopInfo(DT), [&Context](IRBuilderBase &B) {
    return Context.Frame.emitSearchContext(B);
  });
}

void bounds::prepare(Module &M, const Fields &Known, const Config &Cfg) {
  for (Function &F : M)
    if (F.hasOptNone())
      widenIndices(F);
  markMemberAccesses(M, Known, Cfg);
}

std::unique_ptr<Instrumenter> bounds::instrument(const Config &Cfg) {
  return std::make_unique<BoundsInstrumenter>(Cfg);
}
