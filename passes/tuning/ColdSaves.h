// Saves a function's live values around its calls to the slow path.
//
// ptxas keeps a value in one place for its whole life. If the slow path needs
// that register, the fast path pays for the spill too. A value that is stored
// and loaded again in the cold block is not live during the call.

#ifndef CUDASAN_PASSES_TUNING_COLDSAVES_H
#define CUDASAN_PASSES_TUNING_COLDSAVES_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Call this last, since the saves hide how values relate to each other.
void saveAroundColdCalls(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_COLDSAVES_H
