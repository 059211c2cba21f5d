// Places cudasan's passes around and between the optimizer's.

#include "passes/Pipeline.h"

#include "passes/Passes.h"
#include "passes/support/Config.h"
#include "passes/support/Target.h"

#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;
using namespace cudasan;

using SharedState = std::shared_ptr<PipelineState>;

// Tidies the checks, and drops the bounds of parameters that need none. LICM
// would only lift the cold blocks' values into registers.
constexpr char CleanUpPipeline[] =
    "deadargelim,function(sccp,instsimplify,simplifycfg,early-cse,"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg)";

// What the back end would do to addresses, before the saves hide them from it.
constexpr char AddressPipeline[] = "function(infer-address-spaces,separate-"
                                   "const-offset-from-gep,early-cse,adce)";

namespace {

// A pipeline is built before its module is known, so this decides as it runs.
struct ConditionalPass : PassInfoMixin<ConditionalPass> {
  ConditionalPass(bool (*Holds)(const Module &), ModulePassManager Then)
      : Holds(Holds), Then(std::move(Then)) {}

  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    return Holds(M) ? Then.run(M, MAM) : PreservedAnalyses::all();
  }

  bool (*Holds)(const Module &);
  ModulePassManager Then;
};

} // namespace

static bool hasDeviceCode(const Module &M) {
  return isDeviceModule(M) &&
         !all_of(M, [](const Function &F) { return F.isDeclaration(); });
}

static ModulePassManager beforeOptimizer(const SharedState &State) {
  const Config &Cfg = State->Cfg;
  ModulePassManager MPM;
  if (Cfg.UsesNvccDialect)
    MPM.addPass(DialectPass(State));
  if (!Cfg.Sanitizes)
    return MPM;
  if (Cfg.ChecksStreams)
    MPM.addPass(MarkQuietPass(State));
  MPM.addPass(TypesPass(State));
  if (!Cfg.UsesCpuDevice)
    MPM.addPass(CapRegistersPass(State));
  MPM.addPass(PreparePass(State));
  MPM.addPass(createModuleToFunctionPassAdaptor(MarkUnoptimizedPass(State)));
  return MPM;
}

static void registerWithinOptimizer(PassBuilder &PB, const SharedState &State) {
  // Inlining has just shown more accesses their object.
  PB.registerCGSCCOptimizerLateEPCallback(
      [State](CGSCCPassManager &CGPM, OptimizationLevel) {
        CGPM.addPass(createCGSCCToFunctionPassAdaptor(MarkInlinedPass(State)));
      });
  PB.registerPeepholeEPCallback(
      [State](FunctionPassManager &FPM, OptimizationLevel) {
        FPM.addPass(MarkCombinedPass(State));
      });
  // This is between hoisting, which drops lines, and unrolling, whose copies
  // the LineKeeper would not recognize.
  PB.registerLateLoopOptimizationsEPCallback(
      [State](LoopPassManager &LPM, OptimizationLevel Level) {
        // At -O0 nothing is hoisted, and a loop pass would reshape the loops.
        if (Level != OptimizationLevel::O0)
          LPM.addPass(KeepLinesPass(State));
      });
  // Partial unrolling comes next, and hides the limits of loops.
  PB.registerVectorizerStartEPCallback(
      [State](FunctionPassManager &FPM, OptimizationLevel) {
        FPM.addPass(ObligationsPass(State));
      });
}

static ModulePassManager checkDeviceCode(PassBuilder &PB,
                                         const SharedState &State) {
  const Config &Cfg = State->Cfg;
  ModulePassManager MPM;
  const auto AddIfOptimizing = [&](StringRef Pipeline) {
    if (State->Level != OptimizationLevel::O0)
      cantFail(PB.parsePassPipeline(MPM, Pipeline));
  };
  MPM.addPass(InstrumentPass(State));
  AddIfOptimizing(CleanUpPipeline);
  MPM.addPass(LinkRuntimePass(State));
  MPM.addPass(SeparateKernelsPass(State));
  MPM.addPass(GlobalDCEPass());

  // The rest changes no behaviour, and is only for the sake of ptxas.
  if (!Cfg.UsesCpuDevice || Cfg.RewritesColdCodeOnCpu) {
    MPM.addPass(ColdArgumentsPass(State));
    AddIfOptimizing(AddressPipeline);
    MPM.addPass(ColdOutliningPass(State));
    MPM.addPass(ColdSavesPass(State));
    MPM.addPass(ForwardSelfCallsPass(State));
  }
  if (!Cfg.UsesCpuDevice) {
    MPM.addPass(GatherWarpsPass(State));
    // The thread checks call the runtime all the time, whatever that
    // serializes.
    if (Cfg.SharesCallees && !Cfg.checksThreads() &&
        State->Level != OptimizationLevel::O0)
      MPM.addPass(ClonedCalleesPass(State));
    if (Cfg.SharesCallees)
      MPM.addPass(ReductionsPass(State));
    MPM.addPass(BlockFrequenciesPass(State));
  }
  // Under a device link, only a local function keeps to its callers' registers.
  if (!Cfg.UsesCpuDevice && !Cfg.HasRelocatableCode)
    MPM.addPass(ExportEntriesPass(State));
  return MPM;
}

static ModulePassManager afterOptimizer(PassBuilder &PB,
                                        const SharedState &State) {
  const Config &Cfg = State->Cfg;
  ModulePassManager MPM;
  MPM.addPass(SealPass(State));
  if (Cfg.Sanitizes)
    MPM.addPass(ConditionalPass(hasDeviceCode, checkDeviceCode(PB, State)));
  if (Cfg.DropsLines)
    MPM.addPass(DropLinesPass(State));
  if (Cfg.UsesNvccDialect)
    MPM.addPass(ExportStubsPass(State));
  if (Cfg.UsesCpuDevice)
    MPM.addPass(CpuPass(State));
  else
    MPM.addPass(FileNamesPass(State));
  MPM.addPass(HostPass(State));
  return MPM;
}

// Lets -passes= and -print-after= name the pass.
template <class Pass, class Manager>
static void registerName(PassBuilder &PB, const SharedState &State,
                         StringRef Name) {
  if (PassInstrumentationCallbacks *Callbacks =
          PB.getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(Pass::name(), Name);
  PB.registerPipelineParsingCallback(
      [State, Name](StringRef Given, Manager &PM,
                    ArrayRef<PassBuilder::PipelineElement>) {
        if (Given == Name)
          PM.addPass(Pass(State));
        return Given == Name;
      });
}

void cudasan::registerPasses(PassBuilder &PB, const Config &Cfg) {
  const auto State = std::make_shared<PipelineState>(Cfg);
#define MODULE_PASS(Name, Class)                                               \
  registerName<Class, ModulePassManager>(PB, State, Name);
#define FUNCTION_PASS(Name, Class)                                             \
  registerName<Class, FunctionPassManager>(PB, State, Name);
#define LOOP_PASS(Name, Class)                                                 \
  registerName<Class, LoopPassManager>(PB, State, Name);
#include "passes/Passes.def"

  PB.registerPipelineStartEPCallback(
      [State](ModulePassManager &MPM, OptimizationLevel Level) {
        State->Level = Level;
        MPM.addPass(ConditionalPass(isPending, beforeOptimizer(State)));
      });
  if (Cfg.UsesNvccDialect)
    PB.registerLateLoopOptimizationsEPCallback(
        [State](LoopPassManager &LPM, OptimizationLevel Level) {
          if (Level != OptimizationLevel::O0)
            LPM.addPass(UnrollOverLocalsPass(State));
        });
  if (Cfg.Sanitizes)
    registerWithinOptimizer(PB, State);
  if (Cfg.ChecksStreams)
    PB.registerOptimizerEarlyEPCallback(
        [State](ModulePassManager &MPM, OptimizationLevel, ThinOrFullLTOPhase) {
          MPM.addPass(HostAccessesPass(State));
        });
  PB.registerOptimizerLastEPCallback([State, &PB](ModulePassManager &MPM,
                                                  OptimizationLevel Level,
                                                  ThinOrFullLTOPhase) {
    State->Level = Level;
    MPM.addPass(ConditionalPass(isPending, afterOptimizer(PB, State)));
  });
}

void cudasan::sanitizeModule(Module &M, const Config &Cfg,
                             TargetMachine *Machine, OptimizationLevel Level) {
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = Tuning.LoopInterleaving = Tuning.LoopVectorization =
      Tuning.SLPVectorization = Level.getSpeedupLevel() > 1 && !isLifted(M);
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassBuilder PB(Machine, Tuning);
  registerPasses(PB, Cfg);
  PB.registerModuleAnalyses(MAM);
  PB.registerCGSCCAnalyses(CGAM);
  PB.registerFunctionAnalyses(FAM);
  PB.registerLoopAnalyses(LAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  PB.buildPerModuleDefaultPipeline(Level).run(M, MAM);
}
