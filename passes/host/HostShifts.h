// Tells the runtime of the pointers that host code moves down, as it does to
// index a slab by global coordinates. A shifted pointer that happens to equal
// an allocation's start would otherwise be taken for a pointer to that
// allocation.

#ifndef CUDASAN_PASSES_HOST_HOSTSHIFTS_H
#define CUDASAN_PASSES_HOST_HOSTSHIFTS_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Adds calls of shim::ShiftName, so call it before the shim is linked.
void noteShifts(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_HOST_HOSTSHIFTS_H
