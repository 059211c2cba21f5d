#include "passes/thread/CheckedCopy.h"

#include "passes/support/CallGraph.h"
#include "passes/support/Config.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/thread/Clusters.h"
#include "passes/thread/Hooks.h"
#include "passes/thread/SyncRoles.h"
#include "runtime/abi/Threads.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::thread;

// Copies all but the entry block.
static SmallVector<BasicBlock *> copyBody(Function &F) {
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks(make_pointer_range(drop_begin(F)));
  for (BasicBlock *&Block : Blocks) {
    BasicBlock *Copy = CloneBasicBlock(Block, Copies, ".checked", &F);
    Copies[Block] = Copy;
    Block = Copy;
  }
  remapInstructionsInBlocks(Blocks, Copies);
  return Blocks;
}

// In PTX a scope has one range of addresses, which would span both copies and
// mislead a debugger. So the checked copy alone keeps the inner scopes.
static void flattenScopes(Function &F, BasicBlock &FirstChecked,
                          const Config &Cfg) {
  DISubprogram *Outermost = F.getSubprogram();
  if (Cfg.UsesCpuDevice || !Outermost ||
      Outermost->getUnit()->getEmissionKind() != DICompileUnit::FullDebug)
    return;
  for (BasicBlock &Block : make_range(F.begin(), FirstChecked.getIterator()))
    for (Instruction &I : Block)
      if (const DILocation *Where = I.getDebugLoc()) {
        Where = Where->getInlinedAtLocation();
        I.setDebugLoc(DILocation::get(F.getContext(), Where->getLine(),
                                      Where->getColumn(), Outermost));
      }
}

static SmallVector<StaticObject> sharedVariablesOf(Function &Kernel) {
  SmallSetVector<Value *, 16> Constants;
  for (Function *F : reachedFrom(Kernel))
    for (Instruction &I : instructions(*F))
      Constants.insert_range(make_filter_range(
          I.operand_values(), IsaPred<ConstantExpr, GlobalVariable>));
  SmallVector<StaticObject> Variables;
  for (size_t Next = 0; Next < Constants.size(); ++Next)
    if (auto *Expression = dyn_cast<ConstantExpr>(Constants[Next]))
      Constants.insert_range(Expression->operand_values());
    else if (const auto Object = StaticObject::of(Constants[Next]);
             Object && (Object->Kind == abi::ObjectKind::Shared ||
                        Object->Kind == abi::ObjectKind::DynamicShared))
      Variables.push_back(*Object);
  return Variables;
}

static AllocaInst *createWords(Function &F, uint64_t Bytes) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  AllocaInst *Words =
      B.CreateAlloca(ArrayType::get(B.getInt64Ty(), Bytes / sizeof(uint64_t)));
  Words->setAlignment(Align(16));
  return Words;
}

static bool mayDeadlock(Function &Kernel) {
  using namespace PatternMatch;
  return anyIn(reachedFrom(Kernel), [](const Instruction &I) {
    const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
    return Op.Departs ||
           (Op.Block && (Op.Block->Count || !match(Op.Block->Id, m_Zero())));
  });
}

static Value *emitChecks(IRBuilderBase &B, Function &Kernel,
                         const Config &Cfg) {
  const unsigned Checks = (Cfg.ChecksRaces ? abi::ReportsRaces : 0) |
                          (Cfg.RecoversRaces ? abi::RecoversFromRaces : 0) |
                          (Cfg.ChecksSync ? abi::ReportsSync : 0) |
                          (mayDeadlock(Kernel) ? abi::MayDeadlock : 0);
  constexpr unsigned FirstWithClusters = 90;
  if (architectureOf(Kernel) < FirstWithClusters)
    return B.getInt32(Checks);
  Value *Blocks =
      B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_cluster_nctarank, {});
  return B.CreateSelect(B.CreateICmpUGT(Blocks, B.getInt32(1)),
                        B.getInt32(Checks | abi::HasClusters),
                        B.getInt32(Checks));
}

// For each instruction in a loop, whether the runtime records this iteration.
static DenseMap<Instruction *, Value *>
emitLoopBudgets(Function &F, ArrayRef<Instruction *> Hooked,
                const HookEmitter &Hooks) {
  DominatorTree DT(F);
  const LoopInfo LI(DT);
  MapVector<Loop *, SmallVector<Instruction *>> ByLoop;
  for (Instruction *I : Hooked)
    if (Loop *L = LI.getLoopFor(I->getParent()); L && isSkippable(*I))
      ByLoop[L].push_back(I);
  DenseMap<Instruction *, Value *> Budgets;
  SmallVector<AllocaInst *> Counters;
  for (const auto &[L, Members] : ByLoop) {
    IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
    AllocaInst *Counter = Counters.emplace_back(B.CreateAlloca(B.getInt32Ty()));
    B.SetInsertPoint(F.getEntryBlock().getTerminator());
    B.CreateStore(B.getInt32(0), Counter);
    B.SetInsertPoint(L->getHeader(), L->getHeader()->getFirstInsertionPt());
    B.SetCurrentDebugLocation(Members.front()->getDebugLoc());
    Value *Done = B.CreateLoad(B.getInt32Ty(), Counter);
    Value *Weight = B.getInt32(Members.size());
    B.CreateStore(B.CreateAdd(Done, Weight), Counter);
    Value *IsRecorded = B.CreateIsNotNull(Hooks.call(
        B, abi::RecordsIterationName, {Done, Weight}, B.getInt32Ty()));
    for (Instruction *I : Members)
      Budgets[I] = IsRecorded;
  }
  PromoteMemToReg(Counters, DT);
  return Budgets;
}

// Returns whether the runtime has taken the block on.
static Value *emitBegin(IRBuilderBase &B, const HookEmitter &Hooks) {
  Function &Kernel = *B.GetInsertBlock()->getParent();
  const SmallVector<StaticObject> Variables = sharedVariablesOf(Kernel);
  AllocaInst *List =
      createWords(Kernel, Variables.size() * sizeof(abi::ListedObject));
  unsigned Next = 0;
  for (const StaticObject &Variable : Variables) {
    Value *Begin = emitAddress(B, Variable.Storage);
    for (Value *Field : std::initializer_list<Value *>{
             Begin, B.CreateAdd(Begin, Variable.emitSize(B)),
             Hooks.Descriptors.object(Variable, true)})
      B.CreateStore(Field, B.CreateConstGEP1_32(B.getInt64Ty(), List, Next++));
  }
  return B.CreateIsNotNull(Hooks.call(
      B, abi::BeginThreadName,
      {emitChecks(B, Kernel, Hooks.Cfg),
       B.getInt32(uint32_t(xxh3_64bits(Kernel.getName()))),
       Hooks.Frame.emitLaunchContext(B), List, B.getInt32(Variables.size())},
      B.getInt32Ty()));
}

void thread::addCheckedCopy(const FunctionContext &Context) {
  Function &F = Context.F;
  const FunctionBoundary &Boundary = Context.Boundary;
  const FunctionFrame &Frame = Context.Frame;
  const Config &Cfg = Context.Cfg;
  BasicBlock &Entry = F.getEntryBlock();
  IRBuilder<> B(&Entry, afterAllocas(F));
  // A caller's frame has the state, or null.
  Value *State = Constant::getNullValue(B.getPtrTy());
  if (Boundary.Context)
    State = B.CreateLoad(
        B.getPtrTy(),
        B.CreateConstGEP1_32(B.getInt8Ty(),
                             B.CreateIntToPtr(Boundary.Context, B.getPtrTy()),
                             offsetof(abi::Frame, ThreadState)));
  Frame.setThreadState(B, State);
  const bool Hooks = any_of(instructions(F), [&Cfg](const Instruction &I) {
    return needsHooks(I, Cfg);
  });
  if (isKernel(F) ? !Hooks && Boundary.Calls.empty()
                  : !Hooks || !Boundary.Context)
    return;

  BasicBlock *Plain = Entry.splitBasicBlock(B.GetInsertPoint());
  const SmallVector<BasicBlock *> Checked = copyBody(F);
  flattenScopes(F, *Checked.front(), Cfg);
  SmallVector<Instruction *> Hooked;
  for (BasicBlock *Block : Checked)
    for (Instruction &I : *Block)
      if (needsHooks(I, Cfg) || (isKernel(F) && isa<ReturnInst>(I)))
        Hooked.push_back(&I);

  Entry.getTerminator()->eraseFromParent();
  B.SetInsertPoint(&Entry);
  MDNode *Rarely = MDBuilder(F.getContext())
                       .createBranchWeights(1, threshold::UnsampledBlockOdds);
  HookEmitter Emitter{isKernel(F) ? createWords(F, abi::ThreadStateBytes)
                                  : State,
                      Frame, Context.Descriptors, Cfg, hasMappedAccesses(F)};
  if (isKernel(F)) {
    BasicBlock *Begin = BasicBlock::Create(F.getContext(), "", &F, Checked[0]);
    Value *IsSampled = B.CreateCall(
        F.getParent()->getOrInsertFunction(abi::IsSampledName, B.getInt32Ty()));
    B.CreateCondBr(B.CreateIsNotNull(IsSampled), Begin, Plain, Rarely);
    B.SetInsertPoint(Begin);
    Emitter.Inputs = std::make_unique<KernelInputs>(
        F, *B.CreateCondBr(emitBegin(B, Emitter), Checked[0], Plain));
    B.SetInsertPoint(Checked[0]->begin());
    Frame.setThreadState(B, Emitter.State);
  } else {
    B.CreateCondBr(B.CreateIsNotNull(State), Checked[0], Plain, Rarely);
  }

  const auto Budgets = emitLoopBudgets(F, Hooked, Emitter);
  for (Instruction *I : Hooked) {
    B.SetInsertPoint(I);
    if (isa<ReturnInst>(I))
      Emitter.call(B, abi::EndThreadName);
    else
      Emitter.emitAround(*I, Budgets.lookup(I));
  }
}
