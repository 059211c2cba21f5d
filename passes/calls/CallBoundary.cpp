#include "passes/calls/CallBoundary.h"

#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumBoundsClones, "calls",
                  "Functions that got a bounds clone");
CUDASAN_STATISTIC(NumPromotedCalls, "calls",
                  "Direct calls made of indirect calls");

static bool carriesBounds(const Argument &Parameter) {
  return Parameter.getType()->isPointerTy() && !Parameter.hasByValAttr();
}

bool cudasan::isProvidedByCuda(StringRef Name) {
  return Name.starts_with("__") || Name.starts_with("cuda") ||
         is_contained({"vprintf", "malloc", "free"}, Name);
}

static bool isDirectCall(const Use &U) {
  const auto *Call = dyn_cast<CallInst>(U.getUser());
  return Call && Call->isCallee(&U) && Call->getCalledFunction();
}

// libdevice keeps parts of sin, pow and lgamma out of line. They reach no
// object of the program, so their callers need not fill in a frame.
static bool isMathHelper(const Function &F) {
  return isProvidedByCuda(F.getName()) && isFromLibdevice(F) &&
         !F.arg_empty() && all_of(F.args(), [](const Argument &Parameter) {
           return Parameter.getType()->isFloatingPointTy();
         });
}

static bool needsClone(const Function &F) {
  if (F.isIntrinsic() || isKernel(F) || F.isVarArg() || F.isInterposable() ||
      isMathHelper(F))
    return false;
  const bool IsCalled = any_of(F.uses(), isDirectCall);
  if (F.isDeclaration())
    return IsCalled && !isProvidedByCuda(F.getName());
  return IsCalled || F.hasExternalLinkage();
}

// Tests a function pointer against its likely targets and calls those directly.
static void promoteIndirectCalls(Module &M) {
  DenseMap<FunctionType *, SmallVector<Function *>> Targets;
  SmallVector<CallBase *> Calls;
  for (Function &F : M) {
    if (!F.isDeclaration() && !isKernel(F) &&
        F.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true))
      Targets[F.getFunctionType()].push_back(&F);
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isIndirectCall())
        Calls.push_back(Call);
  }
  for (CallBase *Call : Calls) {
    const SmallVector<Function *> &Likely = Targets[Call->getFunctionType()];
    if (Likely.size() <= threshold::MaxPromotedTargets)
      for (Function *Target : Likely)
        if (isLegalToPromote(*Call, Target)) {
          promoteCallWithIfThenElse(*Call, Target);
          ++NumPromotedCalls;
        }
  }
}

static FunctionType *cloneType(const Function &F) {
  Type *Word = Type::getInt64Ty(F.getContext());
  SmallVector<Type *> Parameters(F.getFunctionType()->params());
  Parameters.append(count_if(F.args(), carriesBounds) * Bounds::WordCount + 1,
                    Word);
  Type *Result = F.getReturnType();
  if (Result->isPointerTy())
    Result = StructType::get(Result, Word, Word, Word);
  return FunctionType::get(Result, Parameters, false);
}

MutableArrayRef<Argument> cudasan::originalParameters(Function &Clone) {
  return MutableArrayRef(Clone.arg_begin(), Clone.arg_end())
      .drop_back(count_if(Clone.args(), carriesBounds) * Bounds::WordCount + 1);
}

// A promise that a pointer is aligned or not null would fold its check away.
static AttributeList cloneAttributes(AttributeList Attributes,
                                     const Function &F) {
  LLVMContext &Context = F.getContext();
  AttributeMask Promises;
  for (const Attribute::AttrKind Kind :
       {Attribute::Alignment, Attribute::NonNull, Attribute::Dereferenceable,
        Attribute::DereferenceableOrNull, Attribute::Returned})
    Promises.addAttribute(Kind);
  for (const Argument &Parameter : F.args())
    if (carriesBounds(Parameter))
      Attributes = Attributes.removeParamAttributes(
          Context, Parameter.getArgNo(), Promises);
  if (F.getReturnType()->isPointerTy())
    Attributes =
        Attributes.removeAttributesAtIndex(Context, AttributeList::ReturnIndex);
  return Attributes;
}

void cudasan::emitForwardingBody(Function &F, Function &Callee) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  const SmallVector<Value *> Arguments(make_pointer_range(
      make_range(F.arg_begin(), F.arg_begin() + Callee.arg_size())));
  CallInst *Call = B.CreateCall(&Callee, Arguments);
  Call->setCallingConv(Callee.getCallingConv());
  Call->setAttributes(
      Callee.getAttributes().removeFnAttributes(F.getContext()));
  if (Call->getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Call);
}

static Function *createClone(Function &F, const Config &Cfg) {
  GlobalValue::LinkageTypes Linkage = GlobalValue::InternalLinkage;
  if (F.hasExternalLinkage())
    Linkage = F.isDeclaration() ? GlobalValue::WeakAnyLinkage
                                : GlobalValue::ExternalLinkage;
  // With thread checks the name differs, so that a caller never takes a callee
  // without them for one that reports its barriers. So it does with
  // cuda-stream, which reads more of the caller's frame, and in a lifted
  // module, whose functions take their pointers as integers.
  Function *Clone = Function::Create(
      cloneType(F), Linkage,
      tag::BoundsClonePrefix + Twine(Cfg.checksThreads() ? "threads_" : "") +
          (Cfg.ChecksStreams ? "streams_" : "") +
          (isLifted(*F.getParent()) ? "ptx_" : "") + F.getName(),
      F.getParent());
  Clone->setCallingConv(F.getCallingConv());
  Clone->setAttributes(cloneAttributes(F.getAttributes(), F));
  if (F.isDeclaration())
    return Clone;

  Clone->splice(Clone->end(), &F);
  Clone->setSubprogram(F.getSubprogram());
  F.setSubprogram(nullptr);
  for (auto [Old, New] : zip(F.args(), Clone->args())) {
    Old.replaceAllUsesWith(&New);
    New.takeName(&Old);
  }
  // F calls itself for now. That call is redirected to the clone along with all
  // other calls of F.
  emitForwardingBody(F, F);
  return Clone;
}

static void redirectCall(CallInst &Call, Function &Clone,
                         FunctionBoundary &Caller) {
  const Function &Original = *Call.getCalledFunction();
  IRBuilder<> B(&Call);
  SmallVector<Value *> Arguments(Call.args());
  Arguments.resize(Clone.arg_size(), B.getInt64(0));
  CallInst *New = B.CreateCall(&Clone, Arguments);
  New->setCallingConv(Call.getCallingConv());
  New->setAttributes(cloneAttributes(Call.getAttributes(), Original));
  Caller.Calls.push_back(New);

  Use *Hidden = New->arg_begin() + Original.arg_size();
  for (const Argument &Parameter : Original.args())
    if (carriesBounds(Parameter)) {
      Caller.Outgoing.push_back({&New->getArgOperandUse(Parameter.getArgNo()),
                                 {Hidden, Hidden + 1, Hidden + 2}});
      Hidden += Bounds::WordCount;
    }

  Value *Result = New;
  if (Call.getType()->isPointerTy()) {
    Result = B.CreateExtractValue(New, 0);
    Caller.Received[Result] = {{B.CreateExtractValue(New, 1),
                                B.CreateExtractValue(New, 2),
                                B.CreateExtractValue(New, 3)}};
  }
  Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
}

static void returnBounds(ReturnInst &Return, FunctionBoundary &Boundary) {
  Value *Result = PoisonValue::get(Return.getFunction()->getReturnType());
  const auto Append = [&](Value *Field, unsigned Index) {
    auto *Insert =
        InsertValueInst::Create(Result, Field, Index, "", Return.getIterator());
    Result = Insert;
    return &Insert->getOperandUse(
        InsertValueInst::getInsertedValueOperandIndex());
  };
  Value *Awaited = ConstantInt::get(Type::getInt64Ty(Return.getContext()), 0);
  Boundary.Outgoing.push_back(
      {Append(Return.getReturnValue(), 0),
       {Append(Awaited, 1), Append(Awaited, 2), Append(Awaited, 3)}});
  Return.setOperand(0, Result);
}

static void connectClone(Function &Clone, const Function &Original,
                         FunctionBoundary &Boundary) {
  Argument *Hidden = Clone.arg_begin() + Original.arg_size();
  for (const Argument &Parameter : Original.args())
    if (carriesBounds(Parameter)) {
      Boundary.Received[Clone.getArg(Parameter.getArgNo())] = {
          {Hidden, Hidden + 1, Hidden + 2}};
      Hidden += Bounds::WordCount;
    }
  Boundary.Context = Hidden;
  if (Original.getReturnType()->isPointerTy())
    for (BasicBlock &Block : Clone)
      if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
        returnBounds(*Return, Boundary);
}

CallBoundaries cudasan::addBoundsClones(Module &M, const Config &Cfg) {
  promoteIndirectCalls(M);
  MapVector<Function *, Function *> Clones;
  for (Function &F : M)
    if (needsClone(F))
      Clones[&F] = nullptr;
  for (auto &[F, Clone] : Clones)
    Clone = createClone(*F, Cfg);

  NumBoundsClones += Clones.size();
  CallBoundaries Boundaries;
  for (auto [F, Clone] : Clones) {
    for (Use &U : make_early_inc_range(F->uses()))
      if (isDirectCall(U)) {
        auto *Call = cast<CallInst>(U.getUser());
        redirectCall(*Call, *Clone, Boundaries[Call->getFunction()]);
      }
    if (F->isDeclaration())
      emitForwardingBody(*Clone, *F);
    connectClone(*Clone, *F, Boundaries[Clone]);
    if (F->use_empty() && F->isDiscardableIfUnused()) {
      Boundaries.erase(F);
      F->eraseFromParent();
    }
  }
  return Boundaries;
}

void cudasan::hideCloneBodies(Module &M) {
  for (Function *Body : to_vector(make_pointer_range(M))) {
    if (!Body->hasExternalLinkage() ||
        !Body->getName().starts_with(tag::BoundsClonePrefix))
      continue;
    Function *Exported =
        Function::Create(Body->getFunctionType(), Body->getLinkage(), "", M);
    Exported->copyAttributesFrom(Body);
    Exported->takeName(Body);
    Body->setName(Exported->getName() + "_body");
    Body->setLinkage(GlobalValue::InternalLinkage);
    emitForwardingBody(*Exported, *Body);
  }
}
