// Checks a loop's accesses once, before it starts.
//
// A guard is conservative: it assumes that every access runs in every
// iteration. When it fails, the loop falls back on its ordinary checks, so a
// guard never reports anything itself.

#ifndef CUDASAN_PASSES_BOUNDS_LOOPGUARDS_H
#define CUDASAN_PASSES_BOUNDS_LOOPGUARDS_H

#include "passes/bounds/CheckPlan.h"

namespace cudasan {

struct GuardedLoop {
  llvm::BasicBlock *Header;
  llvm::Instruction *Guard;
};

// Emits a guard for each loop that can have one, and sets the LoopGuard of the
// ranges that it covers. Loops must be in simplified form.
llvm::SmallVector<GuardedLoop> guardLoops(CheckPlan &Plan, llvm::LoopInfo &LI,
                                          llvm::ScalarEvolution &SE,
                                          ValueRanges &Ranges);

// Call this once the checks are in. It splits each small innermost loop in two:
// one copy with no checks, for when the guard holds, and one with checks.
void versionLoops(llvm::Function &F, llvm::ArrayRef<GuardedLoop> Loops);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_LOOPGUARDS_H
