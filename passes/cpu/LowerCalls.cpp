// Replaces what only a GPU can do with calls.
//
// llvm.nvvm.a.b becomes __cudasan_nvvm_a_b of the intrinsics library. To stay
// clear of the C ABI, that takes half types and short vectors as integers, and
// writes a struct through a leading pointer. It may take the site last.

#include "passes/access/Roots.h"
#include "passes/cpu/LowerPtx.h"
#include "passes/cpu/Retarget.h"
#include "passes/support/Config.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace cudasan;

constexpr char IntrinsicPrefix[] = "llvm.nvvm.";

namespace {
class CallLowering {
public:
  CallLowering(Module &M, const Module &Library, const Config &Cfg)
      : M(M), Library(Library), Cfg(Cfg) {}

  void inlineToolkitWrappers();
  void lower(CallInst &Call);
  void pollBefore(Instruction &I);
  void refuse(Instruction &At, Value *Operation);

private:
  struct SourceFile {
    std::string Path;
    bool IsUserCode;
  };

  const SourceFile &sourceFile(const DIFile *File);
  Constant *site(const Instruction &I);
  bool needsSite(const Instruction &I) const;
  bool hidesSite(const Function &F);
  void replaceWithRefusal(CallInst &Call, Value *Operation);
  void lowerIntrinsic(CallInst &Call, StringRef Name);

  Module &M;
  const Module &Library;
  const Config &Cfg;
  DenseMap<const DIFile *, SourceFile> Files;
};
} // namespace

const CallLowering::SourceFile &CallLowering::sourceFile(const DIFile *File) {
  const auto [Entry, IsNew] = Files.try_emplace(File);
  if (IsNew) {
    SmallString<256> Path(File->getFilename());
    sys::path::make_absolute(File->getDirectory(), Path);
    const bool IsUserCode = !Cfg.isInSystemDirectory(Path);
    sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    Entry->second = {std::string(Path), IsUserCode};
  }
  return Entry->second;
}

// The innermost frame in the user's code, or else the outermost.
Constant *CallLowering::site(const Instruction &I) {
  const DILocation *Where = bestLocation(I);
  if (!Where)
    return createText(M, demangle(I.getFunction()->getName()));
  while (Where->getInlinedAt() && !sourceFile(Where->getFile()).IsUserCode)
    Where = Where->getInlinedAt();
  return createText(M, sourceFile(Where->getFile()).Path + ":" +
                           utostr(Where->getLine()));
}

void CallLowering::refuse(Instruction &At, Value *Operation) {
  IRBuilder<> B(&At);
  callLibrary(B, "__cudasan_cpu_unsupported", B.getVoidTy(),
              {B.CreateAddrSpaceCast(Operation, B.getPtrTy()), site(At)})
      ->setDoesNotReturn();
}

void CallLowering::replaceWithRefusal(CallInst &Call, Value *Operation) {
  refuse(Call, Operation);
  replace(Call, Call.use_empty() ? nullptr : PoisonValue::get(Call.getType()));
}

void CallLowering::pollBefore(Instruction &I) {
  IRBuilder<> B(&I);
  Value *Address = I.getOperand(isa<StoreInst>(I) ? 1 : 0);
  callLibrary(
      B, I.isAtomic() ? "__cudasan_cpu_poll_at" : "__cudasan_cpu_poll_volatile",
      B.getVoidTy(), {B.CreateAddrSpaceCast(Address, B.getPtrTy()), site(I)});
}

static std::string libraryName(StringRef Intrinsic) {
  std::string Name = "__cudasan";
  for (const StringRef Part : drop_begin(split(Intrinsic, '.'))) {
    const bool IsPointerType = Part.size() > 1 && Part.front() == 'p' &&
                               all_of(Part.drop_front(), isDigit);
    if (!IsPointerType)
      Name += "_" + Part.str();
  }
  return Name;
}

[[noreturn]] static void reportMismatch(const Function &Implementation) {
  reportFatalInternalError("cudasan: " + Implementation.getName() +
                           " does not have the type of its intrinsic");
}

static Value *convert(IRBuilderBase &B, Value *V, Type *To,
                      const Function &Implementation) {
  if (V->getType()->isPointerTy() && To->isPointerTy())
    return B.CreateAddrSpaceCast(V, To);
  if (!CastInst::isBitCastable(V->getType(), To))
    reportMismatch(Implementation);
  return B.CreateBitCast(V, To);
}

void CallLowering::lowerIntrinsic(CallInst &Call, StringRef Name) {
  const Function *Implementation = Library.getFunction(libraryName(Name));
  if (!Implementation)
    return replaceWithRefusal(Call, createText(M, Name));
  FunctionType *Signature = Implementation->getFunctionType();

  SmallVector<Value *> Arguments;
  AllocaInst *Slot = nullptr;
  if (Call.getType()->isStructTy()) {
    IRBuilder<> AtEntry(&Call.getFunction()->getEntryBlock().front());
    Slot = AtEntry.CreateAlloca(Call.getType());
    Arguments.push_back(Slot);
  }
  append_range(Arguments, Call.args());
  if (Arguments.size() + 1 == Signature->getNumParams())
    Arguments.push_back(site(Call));
  if (Arguments.size() != Signature->getNumParams())
    reportMismatch(*Implementation);

  IRBuilder<> B(&Call);
  for (auto [Argument, Ty] : zip(Arguments, Signature->params()))
    Argument = convert(B, Argument, Ty, *Implementation);
  CallInst *Lowered = B.CreateCall(
      M.getOrInsertFunction(Implementation->getName(), Signature), Arguments);
  Lowered->setAttributes(
      Implementation->getAttributes().removeFnAttributes(M.getContext()));
  if (Call.getType()->isVoidTy())
    replace(Call, nullptr);
  else if (Slot)
    replace(Call, B.CreateLoad(Call.getType(), Slot));
  else
    replace(Call, convert(B, Lowered, Call.getType(), *Implementation));
}

static bool isTrap(const Function &F) {
  return is_contained(
      {Intrinsic::trap, Intrinsic::debugtrap, Intrinsic::ubsantrap},
      F.getIntrinsicID());
}

// What ptxas, the driver or libcudadevrt would define.
static bool isSystemCall(StringRef Name) {
  if (Name.consume_front("cuda") || Name.consume_front("cnp"))
    return !Name.empty() && isUpper(Name.front());
  return Name.starts_with("__nv_") ||
         (Name.starts_with("__cuda") && !Name.starts_with("__cudasan"));
}

void CallLowering::lower(CallInst &Call) {
  if (Call.isInlineAsm())
    return replaceWithRefusal(Call, createText(M, "inline PTX"));
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (!Callee || !Callee->isDeclaration())
    return;
  const StringRef Name = Callee->getName();
  if (Name.starts_with(IntrinsicPrefix)) {
    lowerIntrinsic(Call, Name);
  } else if (Name == tag::Unsupported) {
    replaceWithRefusal(Call, Call.getArgOperand(0));
  } else if (isSystemCall(Name)) {
    replaceWithRefusal(Call, createText(M, Name));
  } else if (isTrap(*Callee) && !Call.hasFnAttr(tag::Runtime)) {
    IRBuilder<> B(&Call);
    replace(Call,
            callLibrary(B, "__cudasan_cpu_trap", B.getVoidTy(), site(Call)));
  }
}

// Whether I is an access through which running threads may talk to each other.
static bool needsPoll(const Instruction &I) {
  // The device runtime needs no polls, since it sleeps wherever it waits.
  if (I.getFunction()->hasFnAttribute(tag::Runtime))
    return false;
  if (const Value *Address = getLoadStorePointerOperand(&I))
    return (I.isAtomic() || I.isVolatile()) &&
           !isa<AllocaInst>(rootOf(Address));
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(I);
}

bool CallLowering::needsSite(const Instruction &I) const {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return needsPoll(I);
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return false;
  const StringRef Name = Callee->getName();
  if (!Name.starts_with(IntrinsicPrefix))
    return Name == tag::Unsupported || isSystemCall(Name) || isTrap(*Callee);
  const Function *Implementation = Library.getFunction(libraryName(Name));
  return !Implementation ||
         Implementation->arg_size() >
             Call->arg_size() + Call->getType()->isStructTy();
}

bool CallLowering::hidesSite(const Function &F) {
  constexpr unsigned LargestWrapper = 600;
  const DISubprogram *Subprogram = F.getSubprogram();
  return Subprogram && !sourceFile(Subprogram->getFile()).IsUserCode &&
         F.getInstructionCount() <= LargestWrapper &&
         any_of(instructions(F),
                [this](const Instruction &I) { return needsSite(I); });
}

// Without optimization, __activemask() and the like are functions, and all of
// their callers would share one site in a header.
void CallLowering::inlineToolkitWrappers() {
  SetVector<Function *> Pending;
  for (Function &F : M)
    Pending.insert(&F);
  while (!Pending.empty()) {
    Function *F = Pending.pop_back_val();
    if (!hidesSite(*F))
      continue;
    for (User *U : to_vector(F->users()))
      if (auto *Call = dyn_cast<CallInst>(U);
          Call && Call->getCalledFunction() == F && Call->getFunction() != F) {
        Function *Caller = Call->getFunction();
        if (InlineFunctionInfo Info; InlineFunction(*Call, Info).isSuccess())
          Pending.insert(Caller);
      }
  }
}

static void renameSystemCalls(Module &M) {
  for (const StringRef Name : {"malloc", "free", "vprintf", "__assertfail"})
    if (Function *F = M.getFunction(Name); F && F->isDeclaration())
      F->setName("__cudasan_cpu_" + Name.ltrim('_'));
}

// The virtual table of an abstract class names these two functions, which ptxas
// would supply.
static void defineVirtualTraps(Module &M) {
  for (const StringRef Name : {"__cxa_pure_virtual", "__cxa_deleted_virtual"})
    if (Function *F = M.getFunction(Name); F && F->isDeclaration()) {
      F->setLinkage(GlobalValue::InternalLinkage);
      IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
      callLibrary(B, "__cudasan_cpu_trap", B.getVoidTy(), createText(M, Name));
      B.CreateUnreachable();
    }
}

void cudasan::lowerCalls(Module &M, const Module &Library, const Config &Cfg) {
  CallLowering Lowering(M, Library, Cfg);
  Lowering.inlineToolkitWrappers();
  for (Function &F : M)
    if (!F.isDeclaration() && F.hasFnAttribute("nvvm.cluster_dim"))
      Lowering.refuse(*afterAllocas(F), createText(M, "__cluster_dims__"));
  for (Instruction *I : collect<Instruction>(M))
    if (auto *Call = dyn_cast<CallInst>(I))
      Lowering.lower(*Call);
    else if (needsPoll(*I))
      Lowering.pollBefore(*I);
  renameSystemCalls(M);
  defineVirtualTraps(M);
  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
}
