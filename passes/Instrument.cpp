#include "passes/Instrument.h"

#include "passes/Prepare.h"
#include "passes/access/AccessMarkers.h"
#include "passes/access/PointerDifferences.h"
#include "passes/bounds/EmitChecks.h"
#include "passes/bounds/LoopGuards.h"
#include "passes/bounds/Remarks.h"
#include "passes/bounds/Scopes.h"
#include "passes/calls/BoundsRefresh.h"
#include "passes/calls/DeviceHeap.h"
#include "passes/calls/Polling.h"
#include "passes/calls/StackDepth.h"
#include "passes/direct/DirectCopy.h"
#include "passes/ptx/HiddenAccesses.h"
#include "passes/support/Options.h"
#include "passes/support/Target.h"
#include "passes/thread/CheckedCopy.h"
#include "passes/thread/SyncRoles.h"
#include "passes/tool/UserTool.h"
#include "passes/uninit/Copies.h"
#include "passes/uninit/Locals.h"
#include "passes/uninit/Tracker.h"
#include "passes/uninit/UnrollLoadLoops.h"
#include "runtime/abi/Dumps.h"
#include "runtime/abi/Threads.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;
using namespace cudasan;

// Checks read the shadow, write reports and may not return.
static void dropEffectPromises(Function &F) {
  AttributeMask Promises;
  for (const Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::WillReturn, Attribute::NoSync,
        Attribute::Speculatable})
    Promises.addAttribute(Kind);
  F.removeFnAttrs(Promises);
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Call->removeFnAttrs(Promises);
}

// Inlining and promotion leave fixed locals anywhere in the entry block.
static void gatherAllocas(Function &F) {
  const BasicBlock::iterator Top = afterAllocas(F);
  for (Instruction &I :
       make_early_inc_range(make_range(Top, F.getEntryBlock().end())))
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca())
      Local->moveBefore(Top);
}

static void simplifyLoops(Function &F) {
  DominatorTree DT(F);
  LoopInfo LI(DT);
  for (Loop *L : to_vector(LI))
    simplifyLoop(L, &DT, &LI, nullptr, nullptr, nullptr, false);
}

static void handOver(const Handover &H, Provenance &Roots) {
  const Bounds Limits = Roots.boundsOf(*H.Pointer);
  IRBuilder<> B(cast<Instruction>(H.Words.front()->getUser()));
  H.Words[0]->set(Limits.begin());
  H.Words[1]->set(emitHandedEnd(B, H, Limits));
  H.Words[2]->set(emitOrigin(B, Limits.origin(), Roots.isRebased(*H.Pointer)));
}

static bool hasRebasedRange(const CheckPlan &Plan) {
  return any_of(Plan.Groups, [](const CheckGroup &Group) {
    return any_of(Group.Ranges,
                  [](const CheckedRange &R) { return R.IsRebased; });
  });
}

namespace {
struct ModuleParts {
  const RuntimeCalls &Calls;
  DescriptorTable &Descriptors;
  const EscapingShared &Shared;
  const FreeingCalls &Freeing;
  // Null without cuda-uninit.
  uninit::ModuleFacts *Uninit;
  // Null unless the function is a kernel's direct copy.
  direct::DirectCopy *Direct;
  bool IsRecursive;
};
} // namespace

static void instrumentFunction(Function &F, FunctionBoundary &Boundary,
                               const ModuleParts &Parts,
                               FunctionAnalysisManager &FAM) {
  const bool Optimize = OptimizeChecks && !F.hasOptNone();
  dropEffectPromises(F);
  gatherAllocas(F);
  finishScopes(F, Boundary);
  FunctionFrame Frame(F, Boundary, Parts.Shared, Parts.Descriptors,
                      Parts.IsRecursive);
  uninit::GuardedLoads Guarded;
  if (Parts.Direct && Parts.Uninit)
    Guarded = uninit::flattenLoads(F);
  if (Optimize)
    simplifyLoops(F);
  FAM.clear(F, F.getName());

  insertRenewals(F, Parts.Freeing);
  Provenance Roots(F, Boundary, Parts.Calls, Parts.Descriptors, Parts.Direct);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  ValueRanges Ranges(FAM.getResult<LazyValueAnalysis>(F), SE);
  CheckPlan Plan;
  if (ChecksBounds)
    Plan = planChecks(F, Roots, Ranges, FAM.getResult<DominatorTreeAnalysis>(F),
                      Optimize);
  emitRemarks(F, Plan);
  for (const Handover &H : Boundary.Handovers)
    handOver(H, Roots);
  SmallVector<GuardedLoop> Loops;
  if (Optimize)
    Loops = guardLoops(Plan, FAM.getResult<LoopAnalysis>(F), SE, Ranges);
  FAM.clear(F, F.getName());
  // A loop's count may have put a cast of a parameter above them.
  gatherAllocas(F);

  // The plan has gathered loads, and its groups stay whole.
  SmallVector<uninit::AwaitedContext, 0> Awaited;
  if (Parts.Uninit)
    Awaited = trackValues(F, Boundary, Plan, Guarded, *Parts.Uninit,
                          Parts.Descriptors, Frame);
  Frame.build(Roots.looksUpArbitraryPointers() || hasRebasedRange(Plan),
              Plan.Groups.size() + Awaited.size());
  for (const auto [Call, OnlySearches] : Awaited) {
    IRBuilder<> B(Call);
    Call->setArgOperand(Call->arg_size() - 1, OnlySearches
                                                  ? Frame.emitSearchContext(B)
                                                  : Frame.emitContext(B));
  }
  const CheckEmitter Emitter{Parts.Calls, Parts.Descriptors, Roots, Frame};
  Emitter.emit(Plan);
  const DominatorTree DT(F);
  Roots.placeLookUps(DT, LoopInfo(DT), [&Frame](IRBuilderBase &B) {
    return Frame.emitSearchContext(B);
  });
  redirectHeapCalls(F, Frame, Parts.Descriptors);
  Frame.separateStackSlots();
  uninit::eraseRegisterReads(F);
  versionLoops(F, Loops);
  if (checksThreads()) {
    gatherAllocas(F);
    thread::addCheckedCopy(F, Boundary, Frame, Parts.Descriptors);
  }
  if (Parts.Direct)
    Parts.Direct->definePlan();
}

using DirectCopies = DenseMap<Function *, std::unique_ptr<direct::DirectCopy>>;

static DirectCopies addDirectCopies(Module &M) {
  DirectCopies Copies;
  for (Function *F : to_vector(make_pointer_range(M)))
    if (std::unique_ptr Copy = direct::DirectCopy::create(*F))
      Copies[&Copy->function()] = std::move(Copy);
  return Copies;
}

static void eraseRangeRequests(Module &M) {
  if (Function *Request = M.getFunction(RangeRequestName))
    for (User *Call : make_early_inc_range(Request->users()))
      if (isa<CallInst>(Call))
        cast<CallInst>(Call)->eraseFromParent();
}

void cudasan::instrumentModule(Module &M, FunctionAnalysisManager &FAM,
                               const Module *Tool) {
  unpinVariables(M);
  for (Function &F : M)
    if (!F.isDeclaration())
      removeUnreachableBlocks(F);
  if (ChecksUninit)
    uninit::resolveLocalPoison(M);
  for (Function &F : M) {
    dropSupersededMarkers(F);
    if (ChecksUninit)
      uninit::expandSmallCopies(F);
  }
  FAM.clear();
  exposeHiddenAccesses(M);
  if (Tool)
    tool::addEvents(M, *Tool);
  markUnboundedStack(M);
  markWaitingKernels(M);
  markHeapUse(M);
  if (const Function *Dump = M.getFunction(abi::DumpName);
      Dump && !Dump->use_empty())
    defineModuleMark(M, abi::UsesDumpsName);
  markRebasingOffsets(M);
  DirectCopies Copies = addDirectCopies(M);
  if (ChecksUninit)
    for (Function &F : M)
      if (direct::isCopy(F))
        direct::unrollReadingLoops(F, FAM);
  FAM.clear();
  CallBoundaries Boundaries = addCompanions(M);
  if (checksThreads()) {
    thread::assignRoles(M, Boundaries);
    defineModuleMark(M, abi::ChecksThreadsName);
  }

  const EscapingShared Shared(M);
  const FreeingCalls Freeing(M);
  const auto Recursive = findRecursive(M);
  const auto Uninit =
      ChecksUninit ? std::make_unique<uninit::ModuleFacts>(M) : nullptr;
  DescriptorTable Descriptors(M);
  listVariables(M, Descriptors);
  const RuntimeCalls Calls(M);
  for (Function &F : M)
    if (!F.isDeclaration())
      instrumentFunction(F, Boundaries[&F],
                         {Calls, Descriptors, Shared, Freeing, Uninit.get(),
                          Copies[&F].get(), Recursive.contains(&F)},
                         FAM);
  hideCompanionBodies(M);
  eraseAccessMarkers(M);
  eraseRangeRequests(M);
  eraseNotes(M);
  Descriptors.finish();
}
