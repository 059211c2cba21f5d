// Follows each value that may be unwritten from its load to its uses, within
// one function.

#ifndef CUDASAN_PASSES_UNINIT_TRACKER_H
#define CUDASAN_PASSES_UNINIT_TRACKER_H

#include "passes/support/Config.h"
#include "passes/uninit/Checkpoint.h"
#include "passes/uninit/Choices.h"
#include "passes/uninit/FastBody.h"
#include "passes/uninit/Flattening.h"
#include "passes/uninit/StoreWidthAnalysis.h"

namespace cudasan::uninit {

// Shared by a module's functions. Construct this before any check exists.
struct ModuleFacts {
  ModuleFacts(llvm::Module &M, const Config &Cfg)
      : Cfg(Cfg), Origins(Cfg), Memory(M, Origins, Cfg), Effects(M, Origins) {}

  // Whether the value that I moves to or from there needs a test.
  bool isFollowed(const llvm::Instruction &I, const PointsTo &Where) const {
    return !isTrusted(I) && Memory.isFollowed(Where);
  }

  const Config &Cfg;
  CodeOrigins Origins;
  StoreWidthAnalysis Memory;
  const SideEffects Effects;
};

// Emits the poison tests, and puts the guarded loads back under their branches.
// Pool receives the function's flags. All is empty if the function has one
// body.
void trackValues(FunctionContext &Context, Bodies All,
                 const GuardedLoads &Guarded, ModuleFacts &Facts,
                 FlagPool &Pool);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_TRACKER_H
