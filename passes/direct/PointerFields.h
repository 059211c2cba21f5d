// The optimizer copies a struct of one pointer, such as a Thrust iterator, as
// an integer. That hides a kernel's argument from proofs and from the host.

#ifndef CUDASAN_PASSES_DIRECT_POINTERFIELDS_H
#define CUDASAN_PASSES_DIRECT_POINTERFIELDS_H

#include "llvm/IR/Function.h"

namespace cudasan::direct {

// Loads such fields as pointers again. Returns whether there were any.
bool retypePointerFields(llvm::Function &Kernel);

} // namespace cudasan::direct

#endif // CUDASAN_PASSES_DIRECT_POINTERFIELDS_H
