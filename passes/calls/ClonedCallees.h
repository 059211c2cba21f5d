// Lets ptxas clone the callees of a module that uses wgmma.
//
// Any call by the standard ABI makes ptxas wait for each wgmma before the next.
// A clone does not, but ptxas overlooks that a clone may yield, and lets the
// lanes that run ahead reuse its caller's uniform registers. It allows for a
// yield in the caller itself, so each call gets one that never runs.

#ifndef CUDASAN_PASSES_CALLS_CLONEDCALLEES_H
#define CUDASAN_PASSES_CALLS_CLONEDCALLEES_H

#include "llvm/IR/Module.h"

namespace cudasan {

// The module stays right if ptxas does not clone.
void prepareForClones(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_CLONEDCALLEES_H
