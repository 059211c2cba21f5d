// Lets locals reach registers when a branch chooses among their addresses, as
// in a function that returns the greater of two structs.
//
// SROA would load all of the locals and choose among the values, but it may not
// speculate in a sanitized function. A load in each predecessor needs no
// speculation.

#ifndef CUDASAN_PASSES_TUNING_LOADTHROUGHPHI_H
#define CUDASAN_PASSES_TUNING_LOADTHROUGHPHI_H

#include "llvm/IR/Function.h"

namespace cudasan {

// Returns whether F changed.
bool loadThroughPhis(llvm::Function &F);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_LOADTHROUGHPHI_H
