#include "passes/calls/StackDepth.h"

#include "passes/support/Target.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace cudasan;

static bool hasIndirectCall(Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Call->isIndirectCall();
  });
}

SmallPtrSet<const Function *, 4> cudasan::findRecursive(Module &M) {
  CallGraph Graph(M);
  SmallVector<CallGraphNode *> Targets;
  for (const Function &F : M)
    if (!isKernel(F) && F.hasAddressTaken(nullptr, false, true,
                                          /*IngoreLLVMUsed=*/true))
      Targets.push_back(Graph[&F]);
  for (Function &F : M)
    if (hasIndirectCall(F))
      for (CallGraphNode *Target : Targets)
        Graph[&F]->addCalledFunction(nullptr, Target);

  SmallPtrSet<const Function *, 4> Recursive;
  for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      for (const CallGraphNode *Node : *Component)
        Recursive.insert(Node->getFunction());
  return Recursive;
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
  const bool Recurses = !findRecursive(M).empty();
  if (Recurses)
    defineModuleMark(M, abi::RecursesName);
  if (Recurses || any_of(M, hasIndirectCall))
    defineModuleMark(M, abi::UnboundedStackName);
}
