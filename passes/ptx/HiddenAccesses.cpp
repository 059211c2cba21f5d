// Bounds cross a call only beside a pointer. So the small functions that pass
// an address as an integer, or pass a mapped pointer, are inlined first. At -O0
// that includes __cvta_generic_to_shared itself.

#include "passes/ptx/HiddenAccesses.h"

#include "passes/ptx/AddressTracer.h"
#include "passes/ptx/Evaluator.h"
#include "passes/support/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace cudasan;

constexpr unsigned MaxHelperSize = 300;
constexpr unsigned MaxHelperDepth = 12;

using CallSet = SmallSetVector<CallInst *, 8>;

static bool mayHideAddress(const CallInst &Call) {
  // PTX writes every address operand in brackets.
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return any_of(
        ArrayRef<StringRef>{"[", "cvta", "mapa", "wgmma.mma_async"},
        [Asm](StringRef Text) { return Asm->getAsmString().contains(Text); });
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isTargetIntrinsic())
    return false;
  if (StringRef Name = Callee->getName();
      Name.consume_front("llvm.nvvm.") &&
      ptx::takesHandle(Name.split('.').first))
    return true;
  return !Call.doesNotAccessMemory() && any_of(Call.args(), [](const Use &U) {
    return U->getType()->isPointerTy();
  });
}

static ptx::Evaluation evaluateCall(CallInst &Call,
                                    SmallVectorImpl<WeakTrackingVH> &Emitted) {
  IRBuilder<InstSimplifyFolder, IRBuilderCallbackInserter> B(
      Call.getContext(), InstSimplifyFolder(Call.getDataLayout()),
      IRBuilderCallbackInserter(
          [&Emitted](Instruction *I) { Emitted.push_back(I); }));
  B.SetInsertPoint(&Call);
  return Call.isInlineAsm()
             ? ptx::evaluate(Call, B)
             : ptx::Evaluation{ptx::effectsOf(cast<IntrinsicInst>(Call), B),
                               {}};
}

SmallVector<Access, 2>
cudasan::previewHiddenAccesses(CallInst &Call,
                               SmallVectorImpl<WeakTrackingVH> &Emitted) {
  if (!mayHideAddress(Call))
    return {};
  const ptx::Evaluation Found = evaluateCall(Call, Emitted);
  // Otherwise the accesses may not be in their final form and order.
  if (!Found.IsComplete || any_of(Found.Accesses, [](const Access &A) {
        return A.Role != AccessRole::Ordinary;
      }))
    return {};
  return Found.Accesses;
}

static void describe(CallInst &Call) {
  SmallVector<WeakTrackingVH> Emitted;
  const ptx::Evaluation Found = evaluateCall(Call, Emitted);
  attachNotes(Call, Found.Accesses, Found.Delegated, Found.IsComplete,
              Found.Outputs);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Emitted);
}

// The uses of mapped addresses that do more than compute another address.
static SmallVector<Use *> usesOfMappings(Function &F) {
  SmallSetVector<Value *, 16> Mapped;
  for (Instruction &I : instructions(F))
    if (isMapping(I))
      Mapped.insert(&I);
  SmallVector<Use *> Uses;
  for (size_t Next = 0; Next < Mapped.size(); ++Next)
    for (Use &U : Mapped[Next]->uses())
      if (isa<CastInst, GetElementPtrInst, BinaryOperator, PHINode, SelectInst,
              FreezeInst, ExtractValueInst>(U.getUser()) ||
          isNotedValue(U))
        Mapped.insert(U.getUser());
      else
        Uses.push_back(&U);
  return Uses;
}

static void addIfHelper(Value *V, CallSet &Calls) {
  auto *Call = dyn_cast<CallInst>(V);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (Callee && !Callee->isDeclaration() && !Callee->isInterposable() &&
      !isKernel(*Callee) && Callee != Call->getFunction() &&
      Callee->getInstructionCount() <= MaxHelperSize &&
      isInlineViable(*Callee).isSuccess())
    Calls.insert(Call);
}

static void addCallsTo(Function &F, CallSet &Calls) {
  for (Use &U : F.uses())
    if (auto *Call = dyn_cast<CallInst>(U.getUser());
        Call && Call->isCallee(&U))
      addIfHelper(Call, Calls);
}

// The calls and parameters behind the integers that F uses as addresses.
static SmallVector<Value *> unexplainedInputs(Function &F) {
  AddressTracer Tracer(F);
  SmallSetVector<Value *, 16> Reached;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      for (const Access &A : notedAccesses(*Call))
        Reached.insert_range(Tracer.survey(A.Pointer).Unexplained);
  SmallVector<Value *> Inputs;
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    Value *V = Reached[Next];
    if (!V->getType()->isIntegerTy(32) && !V->getType()->isIntegerTy(64))
      continue;
    if (Value *Noted = notedValueOf(*V))
      Reached.insert(Noted);
    else if (isa<Argument, CallInst>(V))
      Inputs.push_back(V);
    else if (isa<CastInst, BinaryOperator, PHINode, SelectInst>(V))
      Reached.insert_range(cast<User>(V)->operand_values());
  }
  return Inputs;
}

static void findHelperCalls(Function &F, CallSet &Calls) {
  CallSet Inner;
  bool NeedsCallers = false;
  for (Value *Input : unexplainedInputs(F)) {
    addIfHelper(Input, Inner);
    NeedsCallers |= isa<Argument>(Input);
  }
  for (const Use *U : usesOfMappings(F)) {
    addIfHelper(U->getUser(), Inner);
    NeedsCallers |= isa<ReturnInst>(U->getUser());
  }
  // F is inlined into its callers only if inlining its own helpers cannot
  // explain its addresses.
  if (Inner.empty() && NeedsCallers)
    addCallsTo(F, Calls);
  Calls.insert_range(Inner);
}

static bool inlineHelpers(Module &M) {
  CallSet Calls;
  for (Function &F : M)
    findHelperCalls(F, Calls);
  SmallSetVector<Function *, 8> Callers, Helpers;
  for (CallInst *Call : Calls) {
    Callers.insert(Call->getFunction());
    Helpers.insert(Call->getCalledFunction());
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info, /*MergeAttributes=*/false, nullptr,
                   /*InsertLifetime=*/false);
  }
  for (Function *Caller : Callers)
    removeUnreachableBlocks(*Caller);
  for (Function *Helper : Helpers)
    if (Helper->use_empty() && Helper->isDiscardableIfUnused())
      Helper->eraseFromParent();
  return !Calls.empty();
}

static bool isOrdinaryAccess(const Use &U) {
  auto *I = cast<Instruction>(U.getUser());
  if (isa<StoreInst>(I))
    return U.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<MemTransferInst>(I))
    return U.getOperandNo() < 2;
  if (auto *Call = dyn_cast<CallBase>(I);
      Call && (!isa<IntrinsicInst>(Call) || Call->hasOperandBundles()))
    return false;
  return U.getOperandNo() == 0 && !accessesOf(*I).empty();
}

static void redirectToTwins(Function &F) {
  AddressTracer Tracer(F);
  SmallVector<Use *> Ordinary = usesOfMappings(F);
  erase_if(Ordinary, [](const Use *U) { return !isOrdinaryAccess(*U); });
  for (Use *U : Ordinary)
    if (const AddressTracer::Survey Found = Tracer.survey(*U);
        Found.IsMapped && Found.HasTwin)
      redirectMappedAccess(*U, Tracer.emitTwin(*U));

  Value *Uncheckable = PoisonValue::get(
      PointerType::get(F.getContext(), NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER));
  SmallVector<WeakTrackingVH> Replaced;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      for (const auto &[Index, A] : enumerate(notedAccesses(*Call))) {
        const AddressTracer::Survey Found = Tracer.survey(A.Pointer);
        redirectNotedAccess(*Call, Index,
                            Found.HasTwin ? Tracer.emitTwin(A.Pointer)
                                          : Uncheckable,
                            Found.IsMapped);
        Replaced.push_back(A.Pointer);
      }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

void cudasan::exposeHiddenAccesses(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && mayHideAddress(*Call) && accessesOf(I).empty())
        describe(*Call);
  for (unsigned Depth = 0; Depth < MaxHelperDepth; ++Depth)
    if (!inlineHelpers(M))
      break;
  for (Function &F : M)
    redirectToTwins(F);
}
