#include "passes/uninit/UninitCheck.h"

#include "passes/calls/KernelClone.h"
#include "passes/support/Config.h"
#include "passes/support/Target.h"
#include "passes/uninit/ClusterLoads.h"
#include "passes/uninit/Copies.h"
#include "passes/uninit/FlagFreeLoops.h"
#include "passes/uninit/Locals.h"
#include "passes/uninit/Tracker.h"
#include "passes/uninit/UnrollLoadLoops.h"

using namespace llvm;
using namespace cudasan;

namespace {

class UninitInstrumenter final : public Instrumenter {
public:
  explicit UninitInstrumenter(const Config &Cfg) : Cfg(Cfg) {}

  void lower(Module &M) override {
    uninit::resolveLocalPoison(M);
    for (Function &F : M)
      uninit::expandSmallCopies(F);
  }
  void tuneDirectCopy(direct::DirectCopy &Copy,
                      FunctionAnalysisManager &FAM) override {
    Function &F = Copy.function();
    Bodies[&F] = uninit::addFastBody(Copy, Cfg);
    FAM.clear(F, F.getName());
    uninit::unrollLoadLoops(F, FAM);
  }
  void analyze(Module &M, const CallBoundaries &) override {
    Facts.emplace(M, Cfg);
  }
  void reshape(Function &F, FunctionBoundary &) override {
    if (Cfg.OptimizeChecks && !F.hasOptNone())
      uninit::clusterLoads(F);
    Guarded =
        isDirectCopy(F) ? uninit::flattenLoads(F) : uninit::GuardedLoads();
  }
  // Only emitting the tests shows which calls need the frame.
  void plan(FunctionContext &Context) override {
    uninit::FlagPool Pool;
    uninit::trackValues(Context, Bodies.lookup(&Context.F), Guarded, *Facts,
                        Pool);
    Loops.clear();
    if (Cfg.OptimizeChecks && !Context.F.hasOptNone())
      Loops = uninit::findFlagCarryingLoops(Context.F, Pool);
  }
  void cleanUp(FunctionContext &Context) override {
    uninit::eraseRegisterReads(Context.F);
  }
  void duplicate(FunctionContext &Context) override {
    uninit::addFlagFreeVersions(Context.F, Loops);
  }
  void finish(Module &M, ModuleContext &) override {
    for (Function &F : M)
      if (isKernel(F) && !F.isDeclaration() && !isKernelCopy(F))
        Facts->Memory.summarize(F);
  }

private:
  const Config &Cfg;
  std::optional<uninit::ModuleFacts> Facts;
  DenseMap<const Function *, uninit::Bodies> Bodies;
  // Of the current function.
  uninit::GuardedLoads Guarded;
  SmallVector<uninit::FlagCarryingLoop, 0> Loops;
};

} // namespace

void uninit::prepareBeforePromotion(Module &M, const Config &Cfg) {
  CodeOrigins Origins(Cfg);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    // Stops a branch from being hoisted to where the source has none.
    F.addFnAttr(Attribute::SanitizeMemory);
    if (Origins.of(F) == CodeOrigin::User) {
      // In PTX, any access may be part of a struct's copy.
      if (!isLifted(M))
        markScalarAccesses(F);
      poisonLocals(F);
    }
  }
}

void uninit::prepareAfterPromotion(Module &M) {
  for (Function &F : M)
    dropNeedlessReads(F);
}

std::unique_ptr<Instrumenter> uninit::instrument(const Config &Cfg) {
  return std::make_unique<UninitInstrumenter>(Cfg);
}
