// cuda-uninit: follows each value that may be unwritten from its load to its
// uses. docs/architecture.md has the design.

#ifndef CUDASAN_PASSES_UNINIT_TRACKER_H
#define CUDASAN_PASSES_UNINIT_TRACKER_H

#include "passes/bounds/CheckPlan.h"
#include "passes/uninit/Checkpoint.h"
#include "passes/uninit/Choices.h"
#include "passes/uninit/Flattening.h"
#include "passes/uninit/StoreWidthAnalysis.h"

namespace cudasan::uninit {

// Shared by a module's functions. Construct it before any check exists.
struct ModuleFacts {
  explicit ModuleFacts(llvm::Module &M) : Memory(M, Code), Effects(M, Code) {}

  Authors Code;
  const Grains Memory;
  const SideEffects Effects;
};

// Restores the guards, and returns the calls that await the frame.
llvm::SmallVector<AwaitedContext, 0>
trackValues(llvm::Function &F, const FunctionBoundary &Boundary,
            const CheckPlan &Plan, const GuardedLoads &Guarded,
            ModuleFacts &Facts, DescriptorTable &Descriptors,
            FunctionFrame &Frame);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_TRACKER_H
