#include "passes/StackDepth.h"

#include "passes/Target.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace cudasan;

static bool hasRecursion(Module &M) {
  CallGraph Graph(M);
  for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      return true;
  return false;
}

static bool hasIndirectCall(Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Call->isIndirectCall();
  });
}

void cudasan::defineForHost(Module &M, const Twine &Name, Constant *Value) {
  appendToCompilerUsed(M, new GlobalVariable(M, Value->getType(), false,
                                             GlobalValue::WeakODRLinkage, Value,
                                             Name, nullptr,
                                             GlobalValue::NotThreadLocal,
                                             NVPTXAS::ADDRESS_SPACE_GLOBAL));
}

void cudasan::defineModuleMark(Module &M, StringRef Name) {
  defineForHost(M, Name, ConstantInt::get(Type::getInt32Ty(M.getContext()), 1));
}

void cudasan::markUnboundedStack(Module &M) {
  if (hasRecursion(M) || any_of(M, hasIndirectCall))
    defineModuleMark(M, abi::UnboundedStackName);
}
