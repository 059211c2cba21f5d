// Keeps bounds from outliving their heap block.
//
// Bounds are looked up once per root, so `free(P); P->X` would pass. Calls that
// may free divide a function into epochs. Within an epoch, a pointer from an
// earlier one goes through a renewal: a cast that changes nothing, but at which
// Provenance asks the runtime whether the bounds still hold.

#ifndef CUDASAN_PASSES_CALLS_BOUNDSREFRESH_H
#define CUDASAN_PASSES_CALLS_BOUNDSREFRESH_H

#include "passes/support/Config.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace cudasan {

class FreeingCalls {
public:
  // Construct it after addCompanions, and before any call is redirected.
  FreeingCalls(llvm::Module &M, const Config &Cfg);

  bool contains(const llvm::Instruction &I) const;

private:
  llvm::SmallPtrSet<const llvm::Function *, 8> Functions;
  bool IndirectCallsMayFree = false;
};

void insertRenewals(llvm::Function &F, const FreeingCalls &Freeing);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_BOUNDSREFRESH_H
