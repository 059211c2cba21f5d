// Puts the calls of a tool's device callbacks in the user's code.

#include "include/cudasan/tool.h"
#include "passes/access/Access.h"
#include "passes/access/Roots.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/support/Config.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/tool/UserTool.h"
#include "runtime/abi/Dumps.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace cudasan;

namespace {
class EventEmitter {
public:
  EventEmitter(Module &M, const Module &Tool, const Config &Cfg)
      : M(M), Tool(Tool), Cfg(Cfg) {}

  void addTo(Function &F);

private:
  bool wants(StringRef Event) const;
  Constant *define(Constant *Value);
  Constant *textOf(StringRef Text);
  Constant *siteOf(const DILocation *Where, const Function &F);
  void emit(IRBuilderBase &B, StringRef Event, const DILocation *Where,
            ArrayRef<Value *> Details = {});
  void addAccess(const Access &A, bool IsAtomic);

  Module &M;
  const Module &Tool;
  const Config &Cfg;
  DenseMap<Constant *, Constant *> Defined;
};
} // namespace

bool EventEmitter::wants(StringRef Event) const {
  const Function *Callback =
      Tool.getFunction((tool::CallbackPrefix + Event).str());
  return Callback && !Callback->isDeclaration();
}

Constant *EventEmitter::define(Constant *Value) {
  Constant *&Pointer = Defined[Value];
  if (!Pointer)
    Pointer = ConstantExpr::getAddrSpaceCast(
        new GlobalVariable(M, Value->getType(), true,
                           GlobalValue::PrivateLinkage, Value, "__cudasan_site",
                           nullptr, GlobalValue::NotThreadLocal,
                           NVPTXAS::ADDRESS_SPACE_GLOBAL),
        PointerType::getUnqual(M.getContext()));
  return Pointer;
}

Constant *EventEmitter::textOf(StringRef Text) {
  return define(ConstantDataArray::getString(M.getContext(), Text));
}

// A tool::Site for the innermost frame in the user's code, or else the
// outermost.
Constant *EventEmitter::siteOf(const DILocation *Where, const Function &F) {
  while (Where && Where->getInlinedAt() && !isUserCode(*Where->getFile(), Cfg))
    Where = Where->getInlinedAt();
  SmallString<256> Path(Where ? Where->getFilename() : M.getSourceFileName());
  if (Where)
    sys::path::make_absolute(Where->getDirectory(), Path);
  const std::string Name =
      demangle(Where ? Where->getScope()->getSubprogram()->getLinkageName()
                     : F.getName());
  IRBuilder<> B(M.getContext());
  return define(ConstantStruct::getAnon(
      {textOf(Path), textOf(Name), B.getInt32(Path.size()),
       B.getInt32(Name.size()), B.getInt32(Where ? Where->getLine() : 0),
       B.getInt32(Where ? Where->getColumn() : 0)}));
}

void EventEmitter::emit(IRBuilderBase &B, StringRef Event,
                        const DILocation *Where, ArrayRef<Value *> Details) {
  SmallVector<Value *> Arguments(Details);
  Arguments.push_back(siteOf(Where, *B.GetInsertBlock()->getParent()));
  const auto Types =
      map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  B.SetCurrentDebugLocation(Where);
  CallInst *Call = B.CreateCall(
      M.getOrInsertFunction((tool::EntryPrefix + Event).str(),
                            FunctionType::get(B.getVoidTy(), Types, false)),
      Arguments);
  // A tool may look at the other lanes that make the same access.
  Call->setConvergent();
  Call->setCannotMerge();
  Call->setDoesNotThrow();
}

void EventEmitter::addAccess(const Access &A, bool IsAtomic) {
  const Value *Object = rootOf(A.Pointer);

  if (!isCheckable(A) || isThreadLocal(*Object))
    return;
  IRBuilder<> B(A.Inst);
  Value *Address = emitAddress(B, A.Pointer);
  Value *Size = B.CreateZExt(A.Size, B.getInt64Ty());
  if (A.IsActive) {
    Address = B.CreateSelect(A.IsActive, Address, B.getInt64(0));
    Size = B.CreateSelect(A.IsActive, Size, B.getInt64(0));
  }
  const tool::Kind What = A.Type == abi::AccessType::Read ? tool::Kind::Read
                          : IsAtomic                      ? tool::Kind::Atomic
                                                          : tool::Kind::Write;
  emit(B, "access", bestLocation(*A.Inst),
       {Address, Size, B.getInt32(unsigned(What)),
        B.getInt32(Object->getType()->getPointerAddressSpace() ==
                   NVPTXAS::ADDRESS_SPACE_CONST)});
}

static bool isFromHeader(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return rangeRequestOf(I) ||
         (Call && Call->getCalledOperand()->getName() == abi::DumpName);
}

void EventEmitter::addTo(Function &F) {
  const bool WantsAccesses = wants("access"), WantsBarriers = wants("barrier");
  const bool WantsExits = isKernel(F) && wants("kernel_exit");
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    const ptx::SyncEffects Does = ptx::syncEffectsOf(*I);
    if (WantsAccesses && !isFromHeader(*I))
      for (const Access &A : accessesOf(*I))
        addAccess(A, Does.IsAtomic);
    IRBuilder<> B(I);
    if (WantsBarriers && Does.Block)
      emit(B, "barrier", bestLocation(*I));
    if (WantsExits && isa<ReturnInst>(I))
      emit(B, "kernel_exit", bestLocation(*I));
  }
  if (!isKernel(F) || !wants("kernel_entry"))
    return;
  DISubprogram *Kernel = F.getSubprogram();
  IRBuilder<> B(&F.getEntryBlock(), afterAllocas(F));
  emit(B, "kernel_entry",
       Kernel ? DILocation::get(M.getContext(), Kernel->getLine(), 0, Kernel)
              : nullptr);
}

void tool::addEvents(Module &M, const Module &Tool, const Config &Cfg) {
  EventEmitter Emitter(M, Tool, Cfg);
  for (Function &F : M)
    if (!F.isDeclaration())
      Emitter.addTo(F);
}
