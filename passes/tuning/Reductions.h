// Turns an atomic on global memory whose result is unused into a `red`, for
// which the thread need not wait. ptxas does that itself, except under
// -cloning=no.

#ifndef CUDASAN_PASSES_TUNING_REDUCTIONS_H
#define CUDASAN_PASSES_TUNING_REDUCTIONS_H

#include "llvm/IR/Module.h"

namespace cudasan {

void formReductions(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_REDUCTIONS_H
