#include "passes/Passes.h"

#include "passes/Instrument.h"
#include "passes/Prepare.h"
#include "passes/access/AccessMarkers.h"
#include "passes/bounds/Scopes.h"
#include "passes/calls/ClonedCallees.h"
#include "passes/calls/DeviceRuntime.h"
#include "passes/calls/GatherWarps.h"
#include "passes/calls/SelfCalls.h"
#include "passes/calls/TypeTables.h"
#include "passes/cpu/CpuDevice.h"
#include "passes/dialect/Dialect.h"
#include "passes/dialect/Unrolling.h"
#include "passes/direct/DirectCopy.h"
#include "passes/direct/PointerFields.h"
#include "passes/host/DeviceLink.h"
#include "passes/host/HostAccesses.h"
#include "passes/host/HostCalls.h"
#include "passes/host/HostTraits.h"
#include "passes/support/Config.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/tool/UserTool.h"
#include "passes/tuning/BlockFrequencies.h"
#include "passes/tuning/ColdArguments.h"
#include "passes/tuning/ColdOutlining.h"
#include "passes/tuning/ColdSaves.h"
#include "passes/tuning/LoadThroughPhi.h"
#include "passes/tuning/PrivateShared.h"
#include "passes/tuning/Reductions.h"
#include "passes/tuning/RegisterBudget.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;
using namespace cudasan;

PipelineState::PipelineState(Config Given) : Cfg(std::move(Given)) {
  if (Cfg.PrintsStatistics)
    EnableStatistics(/*DoPrintOnExit=*/false);
}

PipelineState::~PipelineState() {
  if (Cfg.PrintsStatistics)
    PrintStatistics(errs());
}

// Clang runs no verifier, and a broken module would fail far from its cause.
static void verifyAfter(const Twine &Step, const Module &M) {
  if (verifyModule(M, &errs()))
    reportFatalInternalError("cudasan: " + Step + " broke the module");
}

static FunctionAnalysisManager &functionAnalyses(Module &M,
                                                 ModuleAnalysisManager &MAM) {
  return MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

static PreservedAnalyses preservedUnless(bool Changed) {
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

// The passes between the optimizer's are added whatever the module is.
static bool awaitsChecks(const Function &F) {
  return isDeviceModule(*F.getParent()) && isPending(*F.getParent());
}

PreservedAnalyses DialectPass::run(Module &M, ModuleAnalysisManager &) {
  if (isDeviceModule(M))
    dialect::adaptDeviceSide(M);
  else
    dialect::adaptHostSide(M, Cfg);
  return PreservedAnalyses::none();
}

PreservedAnalyses TypesPass::run(Module &M, ModuleAnalysisManager &) {
  takeTypeTables(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses CapRegistersPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  capRegisters(M, State->Level, Cfg);
  return PreservedAnalyses::none();
}

PreservedAnalyses PreparePass::run(Module &M, ModuleAnalysisManager &) {
  if (isDeviceModule(M)) {
    prepareModule(M, Cfg);
  } else {
    skipUnconfiguredLaunches(M);
    keepCallerFrames(M);
    if (Cfg.ChecksStreams)
      prepareHostAccesses(M);
  }
  return PreservedAnalyses::none();
}

static PreservedAnalyses markBeforeSroa(Function &F,
                                        FunctionAnalysisManager &FAM,
                                        LineKeeper &Lines, ScopeStage Stage) {
  if (!awaitsChecks(F))
    return PreservedAnalyses::all();
  Lines.refresh(F);
  bool Changed = updateAccessMarkers(F);
  Changed |= exposeExpiredAccesses(F, Stage, FAM);
  return preservedUnless(Changed);
}

PreservedAnalyses MarkUnoptimizedPass::run(Function &F,
                                           FunctionAnalysisManager &FAM) {
  return markBeforeSroa(F, FAM, State->Lines, ScopeStage::Unoptimized);
}

PreservedAnalyses MarkInlinedPass::run(Function &F,
                                       FunctionAnalysisManager &FAM) {
  return markBeforeSroa(F, FAM, State->Lines, ScopeStage::Optimizing);
}

PreservedAnalyses MarkCombinedPass::run(Function &F,
                                        FunctionAnalysisManager &FAM) {
  if (!awaitsChecks(F))
    return PreservedAnalyses::all();
  State->Lines.refresh(F);
  bool Changed = updateAccessMarkers(F);
  Changed |= markExpiredAccesses(F, ScopeStage::Optimizing);
  if (F.hasOptNone() || !loadThroughPhis(F))
    return preservedUnless(Changed);

  // The optimizer's own last chance to promote those locals may have passed.
  FAM.invalidate(F, PreservedAnalyses::none());
  exposeExpiredAccesses(F, ScopeStage::Optimizing, FAM);
  FAM.invalidate(F, PreservedAnalyses::none());
  SROAPass(SROAOptions::ModifyCFG).run(F, FAM);
  return PreservedAnalyses::none();
}

PreservedAnalyses
UnrollOverLocalsPass::run(Loop &L, LoopAnalysisManager &,
                          LoopStandardAnalysisResults &Analyses, LPMUpdater &) {
  if (isDeviceModule(*L.getHeader()->getModule()))
    requestFullUnrolling(L, Analyses);
  return PreservedAnalyses::all();
}

PreservedAnalyses KeepLinesPass::run(Loop &L, LoopAnalysisManager &,
                                     LoopStandardAnalysisResults &,
                                     LPMUpdater &) {
  if (awaitsChecks(*L.getHeader()->getParent()))
    for (BasicBlock *Block : L.blocks())
      State->Lines.refresh(*Block);
  return PreservedAnalyses::all();
}

PreservedAnalyses ObligationsPass::run(Function &F,
                                       FunctionAnalysisManager &FAM) {
  if (!awaitsChecks(F) || !direct::mayHaveCopy(F, Cfg))
    return PreservedAnalyses::all();
  const bool Changed = direct::retypePointerFields(F);
  direct::recordObligations(F, FAM.getResult<LoopAnalysis>(F),
                            FAM.getResult<DominatorTreeAnalysis>(F), Cfg);
  return preservedUnless(Changed);
}

PreservedAnalyses MarkQuietPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    markQuietFunctions(M);
  return PreservedAnalyses::all();
}

PreservedAnalyses HostAccessesPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (isDeviceModule(M) || !isPending(M))
    return PreservedAnalyses::all();
  listQuietFunctions(M);
  watchHostAccesses(M, functionAnalyses(M, MAM));
  verifyAfter("testing the host's accesses", M);
  return PreservedAnalyses::none();
}

PreservedAnalyses SealPass::run(Module &M, ModuleAnalysisManager &) {
  if (isPending(M))
    M.addModuleFlag(Module::Max, tag::Instrumented, 1);
  return PreservedAnalyses::all();
}

PreservedAnalyses InstrumentPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  for (Function &F : M)
    State->Lines.refresh(F);
  const Module *Tool = State->Tool.emplace(tool::compile(M, Cfg)).get();
  instrumentModule(M, Cfg, functionAnalyses(M, MAM), Tool);
  verifyAfter("instrumentation", M);
  return PreservedAnalyses::none();
}

PreservedAnalyses LinkRuntimePass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  std::unique_ptr<Module> Tool =
      State->Tool ? std::move(*State->Tool) : tool::compile(M, Cfg);
  State->Tool.reset();
  if (Tool)
    tool::link(M, std::move(Tool), Cfg);
  linkDeviceRuntime(M, Cfg);
  return PreservedAnalyses::none();
}

PreservedAnalyses SeparateKernelsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  if (Cfg.SharesCallees) {
    separateSharedVariables(M);
    padBeforeDynamicShared(M);
  }
  separateCappedCallees(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ColdArgumentsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  shortenColdArguments(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ColdOutliningPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  outlineColdCalls(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ColdSavesPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  saveAroundColdCalls(M);
  verifyAfter("rewriting the cold code", M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ForwardSelfCallsPass::run(Module &M,
                                            ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  forwardSelfCalls(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ClonedCalleesPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  prepareForClones(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses GatherWarpsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  gatherWarps(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ReductionsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  formReductions(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses BlockFrequenciesPass::run(Module &M,
                                            ModuleAnalysisManager &MAM) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  annotateBlockFrequencies(M, functionAnalyses(M, MAM));
  return PreservedAnalyses::none();
}

PreservedAnalyses ExportEntriesPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  exportBusyEntries(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses DropLinesPass::run(Module &M, ModuleAnalysisManager &) {
  return preservedUnless(isDeviceModule(M) && StripDebugInfo(M));
}

PreservedAnalyses FileNamesPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isDeviceModule(M))
    return PreservedAnalyses::all();
  makeFileNamesAssemblable(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ExportStubsPass::run(Module &M, ModuleAnalysisManager &) {
  if (isDeviceModule(M))
    return PreservedAnalyses::all();
  dialect::exportKernelStubs(M);
  return PreservedAnalyses::none();
}

// The device's optimizer has done the heavy work, so this only tidies what
// retargeting added.
static void tidyRetargeted(Module &M, ModuleAnalysisManager &MAM,
                           OptimizationLevel Level) {
  std::string Pipeline = "always-inline,globaldce";
  if (Level != OptimizationLevel::O0)
    Pipeline += ",function(sroa,early-cse<memssa>,"
                "instcombine<no-verify-fixpoint>,simplifycfg,"
                "loop-mssa(licm),adce)";
  ModulePassManager MPM;
  cantFail(PassBuilder().parsePassPipeline(MPM, Pipeline));
  MPM.run(M, MAM);
  MAM.clear(M, M.getName());
}

PreservedAnalyses CpuPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (isDeviceModule(M))
    exportDeviceCode(M, MAM);
  else
    importDeviceCode(M, Cfg, [&](Module &Device) {
      tidyRetargeted(Device, MAM, State->Level);
    });
  return PreservedAnalyses::none();
}

PreservedAnalyses HostPass::run(Module &M, ModuleAnalysisManager &) {
  if (isDeviceModule(M))
    return PreservedAnalyses::all();
  if (std::unique_ptr<Module> Tool = tool::compile(M, Cfg))
    tool::link(M, std::move(Tool), Cfg);
  if (Cfg.Sanitizes)
    redirectHostCalls(M, Cfg);
  if (Cfg.HasRelocatableCode)
    requireDeviceLink(M);
  return PreservedAnalyses::none();
}
