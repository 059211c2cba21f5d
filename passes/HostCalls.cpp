#include "passes/HostCalls.h"

#include "passes/EmbeddedBitcode.h"
#include "passes/Options.h"
#include "runtime/shim/Names.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace cudasan;

namespace {
struct Redirection {
  StringRef Real;
  StringRef Stub;
};
} // namespace

constexpr Redirection Redirections[] = {
#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  {#Symbol, CUDASAN_SYMBOL_NAME(Symbol)},
#include "runtime/abi/Intercepted.def"
};

static Function *findUsed(Module &M, const Redirection &R) {
  Function *Real = M.getFunction(R.Real);
  return Real && Real->isDeclaration() && !Real->use_empty() ? Real : nullptr;
}

// The user's line is at most behind a launch stub or a few toolkit templates.
static void keepFramesAbove(Function &F, unsigned Levels) {
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallInst>(U);
        Call && Call->getTailCallKind() == CallInst::TCK_None) {
      Call->setTailCallKind(CallInst::TCK_NoTail);
      Call->setCannotMerge();
      if (Levels > 1)
        keepFramesAbove(*Call->getFunction(), Levels - 1);
    }
}

void cudasan::keepCallerFrames(Module &M) {
  constexpr unsigned Levels = 3;
  // Inlined, a launch stub would appear in stacks under its kernel's name.
  for (Function &F : M)
    if (F.getName().contains("__device_stub__") &&
        !F.hasFnAttribute(Attribute::AlwaysInline))
      F.addFnAttr(Attribute::NoInline);
  for (const Redirection &R : Redirections)
    if (Function *Real = findUsed(M, R))
      keepFramesAbove(*Real, Levels);
}

static void defineRuntimePath(Module &M) {
  GlobalVariable *Declared = M.getNamedGlobal(shim::RuntimePathName);
  Declared->replaceInitializer(
      ConstantDataArray::getString(M.getContext(), RuntimePath));
  Declared->setLinkage(GlobalValue::PrivateLinkage);
}

void cudasan::redirectHostCalls(Module &M) {
  bool IsNeeded = false;
  for (const Redirection &R : Redirections)
    if (Function *Real = findUsed(M, R)) {
      Real->setName(R.Stub);
      IsNeeded = true;
    }
  if (!IsNeeded)
    return;
  linkBitcode(M, hostShimBitcode());
  defineRuntimePath(M);
  // Unused stubs go, so that the object needs no more of CUDA than it did.
  for (const Redirection &R : Redirections) {
    Function *Stub = M.getFunction(R.Stub);
    Stub->setLinkage(GlobalValue::LinkOnceODRLinkage);
    Stub->setComdat(M.getOrInsertComdat(R.Stub));
    if (Stub->use_empty())
      Stub->eraseFromParent();
  }
}
