#include "passes/calls/StackDepth.h"

#include "passes/support/CallGraph.h"
#include "passes/support/HostSymbols.h"
#include "runtime/abi/Device.h"

using namespace llvm;
using namespace cudasan;

void cudasan::markUnboundedStack(Module &M) {
  const bool Recurses = !findRecursive(M).empty();
  if (Recurses)
    defineModuleMark(M, abi::RecursesName);
  if (Recurses || any_of(M, hasIndirectCall))
    defineModuleMark(M, abi::UnboundedStackName);
}
