// Turns a planned group into one branch and a cold block of runtime calls.

#ifndef CUDASAN_PASSES_BOUNDS_EMITCHECKS_H
#define CUDASAN_PASSES_BOUNDS_EMITCHECKS_H

#include "passes/bounds/CheckPlan.h"
#include "passes/calls/Frames.h"
#include "passes/support/Config.h"

namespace cudasan {

struct CheckEmitter {
  const Config &Cfg;
  const RuntimeCalls &Calls;
  DescriptorTable &Descriptors;
  Provenance &Roots;
  const FunctionFrame &Frame;

  void emit(const CheckPlan &Plan) const;

private:
  // Both return whether the access may run, or null if it always may.
  llvm::Value *emitGroup(const CheckGroup &Group) const;
  llvm::Value *emitSlowPath(llvm::IRBuilderBase &B, const CheckedRange &R,
                            llvm::Value *Context) const;
};

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_EMITCHECKS_H
