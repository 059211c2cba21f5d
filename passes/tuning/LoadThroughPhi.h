// Lets locals reach registers when a branch chooses among their addresses, as
// in a function that returns the greater of two structs.
//
// SROA would load them all and choose among the values, but it may not
// speculate in a sanitized function. A load on each way in needs no
// speculation.

#ifndef CUDASAN_PASSES_TUNING_LOADTHROUGHPHI_H
#define CUDASAN_PASSES_TUNING_LOADTHROUGHPHI_H

#include "llvm/IR/Function.h"

namespace cudasan {

// Returns whether F changed.
bool loadChosenLocalsEarly(llvm::Function &F);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_LOADTHROUGHPHI_H
