// Places cudasan's steps in Clang's pipeline. Clang loads the plugin for both
// the host and the device side of a CUDA source.

#include "passes/Instrument.h"
#include "passes/Prepare.h"
#include "passes/access/AccessMarkers.h"
#include "passes/bounds/Scopes.h"
#include "passes/calls/DeviceRuntime.h"
#include "passes/calls/TypeTables.h"
#include "passes/cpu/CpuDevice.h"
#include "passes/dialect/Dialect.h"
#include "passes/direct/DirectCopy.h"
#include "passes/host/DeviceLink.h"
#include "passes/host/HostCalls.h"
#include "passes/support/Options.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/tool/UserTool.h"
#include "passes/tuning/BlockFrequencies.h"
#include "passes/tuning/ColdArguments.h"
#include "passes/tuning/ColdSaves.h"
#include "passes/tuning/LoadThroughPhi.h"
#include "passes/tuning/PrivateShared.h"
#include "passes/tuning/RegisterBudget.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;
using namespace cudasan;

// Bitcode that is compiled again, as at a device link, is not checked twice.
constexpr char InstrumentedFlag[] = "cudasan.instrumented";

// Tidies the checks, and drops the bounds of parameters that need none. LICM
// would only lift the cold blocks' values into registers.
constexpr char CleanUpPipeline[] =
    "deadargelim,function(instsimplify,simplifycfg,early-cse,"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg)";

// What the back end would do to addresses, while it can still be done.
constexpr char AddressPipeline[] = "function(infer-address-spaces,separate-"
                                   "const-offset-from-gep,early-cse,adce)";

// The device's optimizer has done the heavy work, so this only tidies what
// retargeting added.
constexpr char RetargetedPipeline[] =
    "always-inline,globaldce,function(sroa,early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),adce)";
constexpr char RetargetedPipelineAtO0[] = "always-inline,globaldce";

static bool isPending(const Module &M) {
  return !M.getModuleFlag(InstrumentedFlag);
}

// Clang runs no verifier, and a broken module would fail far from here.
static void verifyAfter(const Twine &Step, const Module &M) {
  if (verifyModule(M, &errs()))
    reportFatalInternalError("cudasan: " + Step + " broke the module");
}

namespace {
// It runs even at -O0.
struct RequiredPass {
  static bool isRequired() { return true; }
};

struct DialectPass : PassInfoMixin<DialectPass>, RequiredPass {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!UsesNvccDialect || !isPending(M))
      return PreservedAnalyses::all();
    if (isDeviceModule(M))
      dialect::adaptDeviceSide(M);
    else
      dialect::adaptHostSide(M);
    return PreservedAnalyses::none();
  }
};

struct EarlyPass : PassInfoMixin<EarlyPass>, RequiredPass {
  OptimizationLevel Level;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    if (!Sanitizes || !isPending(M))
      return PreservedAnalyses::all();
    takeTypeTables(M);
    if (isDeviceModule(M)) {
      if (!UsesCpuDevice)
        capRegisters(M, Level);
      prepareModule(M);
    } else {
      skipUnconfiguredLaunches(M);
      keepCallerFrames(M);
    }
    return PreservedAnalyses::none();
  }
};

// Runs between the optimizer's passes.
struct WatchPass : PassInfoMixin<WatchPass>, RequiredPass {
  enum Moment : uint8_t { AtStart, AfterInlining, AfterCombining };

  std::shared_ptr<LineKeeper> Lines;
  Moment When;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) const {
    if (!Sanitizes || !isDeviceModule(*F.getParent()) ||
        !isPending(*F.getParent()))
      return PreservedAnalyses::all();
    Lines->refresh(F);
    bool Changed = updateAccessMarkers(F);
    const ScopeStage Stage =
        When == AtStart ? ScopeStage::Unoptimized : ScopeStage::Optimizing;
    Changed |= When == AfterCombining ? markExpiredAccesses(F, Stage)
                                      : exposeExpiredAccesses(F, Stage, FAM);
    if (When == AfterCombining && !F.hasOptNone() && loadChosenLocalsEarly(F)) {
      // The optimizer's own last chance to promote them may have passed.
      FAM.invalidate(F, PreservedAnalyses::none());
      exposeExpiredAccesses(F, Stage, FAM);
      FAM.invalidate(F, PreservedAnalyses::none());
      SROAPass(SROAOptions::ModifyCFG).run(F, FAM);
      Changed = true;
    }
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

// Runs between hoisting, which drops lines, and unrolling, whose copies the
// keeper would not recognize.
struct LoopWatchPass : PassInfoMixin<LoopWatchPass> {
  std::shared_ptr<LineKeeper> Lines;

  PreservedAnalyses run(Loop &L, LoopAnalysisManager &,
                        LoopStandardAnalysisResults &, LPMUpdater &) const {
    const Module &M = *L.getHeader()->getModule();
    if (Sanitizes && isDeviceModule(M) && isPending(M))
      for (BasicBlock *Block : L.blocks())
        Lines->refresh(*Block);
    return PreservedAnalyses::all();
  }
};

struct ClaimsPass : PassInfoMixin<ClaimsPass> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    if (Sanitizes && isPending(*F.getParent()) && direct::mayHaveCopy(F))
      direct::makeClaims(F, FAM.getResult<LoopAnalysis>(F),
                         FAM.getResult<DominatorTreeAnalysis>(F));
    return PreservedAnalyses::all();
  }
};

struct LatePass : PassInfoMixin<LatePass>, RequiredPass {
  std::shared_ptr<LineKeeper> Lines;
  ModulePassManager CleanUp;
  ModulePassManager Addresses;
  ModulePassManager Retargeted;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    if (!isPending(M))
      return PreservedAnalyses::all();
    M.addModuleFlag(Module::Max, InstrumentedFlag, 1);
    if (isDeviceModule(M))
      finishDeviceSide(M, MAM);
    else
      finishHostSide(M, MAM);
    return PreservedAnalyses::none();
  }

  void finishDeviceSide(Module &M, ModuleAnalysisManager &MAM) {
    if (Sanitizes)
      sanitizeDeviceCode(M, MAM);
    if (UsesCpuDevice) {
      MAM.invalidate(M, PreservedAnalyses::none());
      exportDeviceCode(M, MAM);
    } else {
      makeFileNamesAssemblable(M);
    }
  }

  void finishHostSide(Module &M, ModuleAnalysisManager &MAM) {
    if (UsesNvccDialect)
      dialect::exportKernelStubs(M);
    if (UsesCpuDevice)
      importDeviceCode(M, [&](Module &Device) {
        Retargeted.run(Device, MAM);
        MAM.clear(Device, Device.getName());
      });
    if (std::unique_ptr<Module> Tool = tool::compile(M))
      tool::link(M, std::move(Tool));
    if (Sanitizes)
      redirectHostCalls(M);
    if (HasRelocatableCode)
      requireDeviceLink(M);
  }

  void sanitizeDeviceCode(Module &M, ModuleAnalysisManager &MAM) {
    if (all_of(M, [](const Function &F) { return F.isDeclaration(); }))
      return;
    for (Function &F : M)
      Lines->refresh(F);
    FunctionAnalysisManager &FAM =
        MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    std::unique_ptr<Module> Tool = tool::compile(M);
    instrumentModule(M, FAM, Tool.get());
    defineKernelTypes(M);
    verifyAfter("instrumentation", M);
    MAM.invalidate(M, PreservedAnalyses::none());
    CleanUp.run(M, MAM);
    if (Tool)
      tool::link(M, std::move(Tool));
    linkDeviceRuntime(M);
    if (SharesCallees)
      separateSharedVariables(M);
    separateCappedCallees(M);
    MAM.invalidate(M, PreservedAnalyses::none());
    GlobalDCEPass().run(M, MAM);
    if (!UsesCpuDevice || RewritesColdCodeOnCpu)
      rewriteColdCode(M, MAM);
    if (UsesCpuDevice)
      return;
    liftNeedlessCaps(M);
    MAM.invalidate(M, PreservedAnalyses::none());
    annotateBlockFrequencies(M, FAM);
  }

  // These change no behaviour, and only help ptxas with registers.
  void rewriteColdCode(Module &M, ModuleAnalysisManager &MAM) {
    shortenColdArguments(M);
    MAM.invalidate(M, PreservedAnalyses::none());
    Addresses.run(M, MAM);
    saveAroundColdCalls(M);
    verifyAfter("rewriting the cold code", M);
  }
};
} // namespace

static void registerPasses(PassBuilder &PB) {
  const auto Lines = std::make_shared<LineKeeper>();
  PB.registerLateLoopOptimizationsEPCallback(
      [Lines](LoopPassManager &LPM, OptimizationLevel Level) {
        // At -O0 nothing is hoisted, and a loop pass would reshape the loops.
        if (Level != OptimizationLevel::O0)
          LPM.addPass(LoopWatchPass{{}, Lines});
      });
  PB.registerPipelineStartEPCallback(
      [Lines](ModulePassManager &MPM, OptimizationLevel Level) {
        MPM.addPass(DialectPass());
        MPM.addPass(EarlyPass{{}, {}, Level});
        MPM.addPass(createModuleToFunctionPassAdaptor(
            WatchPass{{}, {}, Lines, WatchPass::AtStart}));
      });
  // Inlining has just shown more accesses their object.
  PB.registerCGSCCOptimizerLateEPCallback(
      [Lines](CGSCCPassManager &CGPM, OptimizationLevel) {
        CGPM.addPass(createCGSCCToFunctionPassAdaptor(
            WatchPass{{}, {}, Lines, WatchPass::AfterInlining}));
      });
  PB.registerPeepholeEPCallback(
      [Lines](FunctionPassManager &FPM, OptimizationLevel) {
        FPM.addPass(WatchPass{{}, {}, Lines, WatchPass::AfterCombining});
      });
  PB.registerVectorizerStartEPCallback(
      [](FunctionPassManager &FPM, OptimizationLevel) {
        FPM.addPass(ClaimsPass());
      });
  PB.registerOptimizerLastEPCallback([Lines, &PB](ModulePassManager &MPM,
                                                  OptimizationLevel Level,
                                                  ThinOrFullLTOPhase) {
    LatePass Late{{},
                  {},
                  Lines,
                  ModulePassManager(),
                  ModulePassManager(),
                  ModulePassManager()};
    const bool Optimizes = Level != OptimizationLevel::O0;
    if (Optimizes) {
      cantFail(PB.parsePassPipeline(Late.CleanUp, CleanUpPipeline));
      cantFail(PB.parsePassPipeline(Late.Addresses, AddressPipeline));
    }
    cantFail(PB.parsePassPipeline(Late.Retargeted,
                                  Optimizes ? RetargetedPipeline
                                            : RetargetedPipelineAtO0));
    MPM.addPass(std::move(Late));
  });
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, PassName, CUDASAN_VERSION, registerPasses};
}
