// Keeps bounds from outliving their heap block.
//
// Bounds are looked up once per root, so `free(P); P->X` would pass. Calls that
// may free divide a function into epochs. Within an epoch, a pointer from an
// earlier epoch goes through a refresh: a cast that changes nothing, but at
// which bounds/Provenance asks the runtime whether the bounds still hold.

#ifndef CUDASAN_PASSES_CALLS_BOUNDSREFRESH_H
#define CUDASAN_PASSES_CALLS_BOUNDSREFRESH_H

#include "passes/support/Config.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace cudasan {

class FreeingCalls {
public:
  // Construct this after addBoundsClones, and before any heap call is
  // redirected.
  FreeingCalls(llvm::Module &M, const Config &Cfg);

  bool contains(const llvm::Instruction &I) const;

private:
  llvm::SmallPtrSet<const llvm::Function *, 8> Functions;
  bool IndirectCallsMayFree = false;
};

void insertBoundsRefreshes(llvm::Function &F, const FreeingCalls &Freeing);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_BOUNDSREFRESH_H
