#include "passes/Instrument.h"

#include "passes/Prepare.h"
#include "passes/access/AccessMarkers.h"
#include "passes/access/AccessNotes.h"
#include "passes/access/PointerDifferences.h"
#include "passes/bounds/BoundsCheck.h"
#include "passes/calls/DeviceHeap.h"
#include "passes/calls/KernelClone.h"
#include "passes/calls/Polling.h"
#include "passes/calls/StackDepth.h"
#include "passes/calls/TypeTables.h"
#include "passes/direct/DirectCopy.h"
#include "passes/ptx/HiddenAccesses.h"
#include "passes/stream/StreamCheck.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/HostSymbols.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/thread/ThreadCheck.h"
#include "passes/tool/UserTool.h"
#include "passes/uninit/UninitCheck.h"
#include "runtime/abi/Device.h"
#include "runtime/abi/Dumps.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace cudasan;

using Checks = SmallVector<std::unique_ptr<Instrumenter>, 4>;

// The order matters. cuda-uninit reads the operands that cuda-bounds plans to
// test, and the last two copy code that has the checks before them in it.
static Checks chooseChecks(const Config &Cfg) {
  Checks Chosen;
  Chosen.push_back(bounds::instrument(Cfg));
  if (Cfg.ChecksUninit)
    Chosen.push_back(uninit::instrument(Cfg));
  if (Cfg.checksThreads())
    Chosen.push_back(thread::instrument(Cfg));
  if (Cfg.ChecksStreams)
    Chosen.push_back(stream::instrument(Cfg));
  return Chosen;
}

static void buildFrame(FunctionContext &Context) {
  FunctionFrame &Frame = Context.Frame;
  Frame.build(Context.SearchesFrame, Context.Cfg);
  for (const auto [Call, OnlySearches] : Context.Awaited) {
    IRBuilder<> B(Call);
    Call->setArgOperand(Call->arg_size() - 1, OnlySearches
                                                  ? Frame.emitSearchContext(B)
                                                  : Frame.emitContext(B));
  }
}

static void addChecks(FunctionContext &Context, const Checks &All) {
  for (const auto &Check : All)
    Check->plan(Context);
  buildFrame(Context);
  for (const auto &Check : All)
    Check->emit(Context);
  redirectHeapCalls(Context.F, Context.Frame, Context.Descriptors, Context.Cfg);
  Context.Frame.separateStackSlots();
  for (const auto &Check : All)
    Check->cleanUp(Context);
  for (const auto &Check : All)
    Check->duplicate(Context);
  if (Context.Direct)
    Context.Direct->definePlan();
}

static void markDelegatedAccesses(Module &M) {
  bool UsesTensorMaps = false, UsesTextures = false;
  for (const Function &F : M)
    for (const Instruction &I : instructions(F))
      for (const DelegatedAccess &A : delegatedAccessesOf(I))
        (A.isTensorCopy() ? UsesTensorMaps : UsesTextures) = true;
  if (UsesTensorMaps)
    defineModuleMark(M, abi::UsesTensorMapsName);
  if (UsesTextures)
    defineModuleMark(M, abi::UsesTexturesName);
}

// Tells the host runtime what the module does.
static void defineModuleMarks(Module &M) {
  for (const Function &F : M)
    if (isKernel(F) && !F.isDeclaration())
      defineModuleMark(M, (abi::CheckedPrefix + F.getName()).str());
  markUnboundedStack(M);
  markPollingKernels(M);
  markHeapUse(M);
  markDelegatedAccesses(M);
  if (const Function *Dump = M.getFunction(abi::DumpName);
      Dump && !Dump->use_empty())
    defineModuleMark(M, abi::UsesDumpsName);
}

using DirectCopies = DenseMap<Function *, std::unique_ptr<direct::DirectCopy>>;

static DirectCopies addDirectCopies(Module &M, const Config &Cfg) {
  DirectCopies Copies;
  for (Function *F : to_vector(make_pointer_range(M)))
    if (std::unique_ptr Copy = direct::DirectCopy::create(*F, Cfg))
      Copies[&Copy->function()] = std::move(Copy);
  return Copies;
}

static void instrumentFunctions(Module &M, const Config &Cfg,
                                FunctionAnalysisManager &FAM, const Checks &All,
                                DirectCopies &Copies) {
  CallBoundaries Boundaries = addBoundsClones(M, Cfg);
  for (const auto &Check : All)
    Check->analyze(M, Boundaries);
  const EscapingShared Shared(M);
  const auto Recursive = findRecursive(M);
  const IgnoredChecks Ignored(M, Cfg);
  DescriptorTable Descriptors(M, Cfg, Ignored);
  listVariables(M, Descriptors, Cfg);
  const RuntimeCalls Calls(M);
  ModuleContext OfModule{Cfg, Ignored, Calls, Descriptors, FAM};

  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    FunctionBoundary &Boundary = Boundaries[&F];
    dropEffectPromises(F);
    gatherAllocas(F);
    for (const auto &Check : All)
      Check->reshape(F, Boundary);
    FunctionFrame Frame(F, Boundary, Shared, Descriptors,
                        Recursive.contains(&F));
    FunctionContext Context{OfModule, F, Boundary, Frame, Copies[&F].get()};
    addChecks(Context, All);
  }
  for (const auto &Check : All)
    Check->finish(M, OfModule);
  hideCloneBodies(M);
  Descriptors.finish();
}

static void eraseRangeRequests(Module &M) {
  if (Function *Request = M.getFunction(tag::RangeRequest))
    for (User *Call : make_early_inc_range(Request->users()))
      if (isa<CallInst>(Call))
        cast<CallInst>(Call)->eraseFromParent();
}

void cudasan::instrumentModule(Module &M, const Config &Cfg,
                               FunctionAnalysisManager &FAM,
                               const Module *Tool) {
  CUDASAN_ASSERT(!M.getNamedGlobal(abi::VariablesName),
                 "the module is instrumented already");
  const Checks All = chooseChecks(Cfg);
  FAM.clear();
  unpinVariables(M);
  for (Function &F : M)
    if (!F.isDeclaration())
      removeUnreachableBlocks(F);
  for (const auto &Check : All)
    Check->lower(M);
  for (Function &F : M)
    dropSupersededMarkers(F);
  FAM.clear();

  exposeHiddenAccesses(M);
  if (Tool)
    tool::addEvents(M, *Tool, Cfg);
  defineModuleMarks(M);
  markRebasingOffsets(M);

  DirectCopies Copies = addDirectCopies(M, Cfg);
  for (Function &F : M)
    if (isDirectCopy(F))
      for (const auto &Check : All)
        Check->tuneDirectCopy(*Copies[&F], FAM);
  FAM.clear();

  instrumentFunctions(M, Cfg, FAM, All, Copies);

  eraseAccessMarkers(M);
  eraseRangeRequests(M);
  eraseNotes(M);
  eraseIgnoredChecks(M);
  defineKernelTypes(M);
}
