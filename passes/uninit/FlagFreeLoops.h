// Spares a loop the work on flags that it only carries along.
//
// A loop that computes with what was loaded before it, as a hash's rounds do,
// can spend more on the flags of its values than on the values. If it raises no
// flag itself, it gets a version for when all of them are clear at its start.

#ifndef CUDASAN_PASSES_UNINIT_FLAGFREELOOPS_H
#define CUDASAN_PASSES_UNINIT_FLAGFREELOOPS_H

#include "passes/uninit/Taint.h"

namespace cudasan::uninit {

struct FlagCarryingLoop {
  llvm::BasicBlock *Header;
  // The operands through which flags enter the loop. Their values may change,
  // as other loops get versions.
  llvm::SmallVector<llvm::Use *> Inputs;
  // How many of its instructions depend on those.
  size_t FlagWork = 0;
};

// Call this once Pool has all of the function's flags.
llvm::SmallVector<FlagCarryingLoop, 0>
findFlagCarryingLoops(llvm::Function &F, const FlagPool &Pool);

// Call this once all checks are in. Constant propagation must follow.
void addFlagFreeVersions(llvm::Function &F,
                         llvm::ArrayRef<FlagCarryingLoop> Loops);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_FLAGFREELOOPS_H
