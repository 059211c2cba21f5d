// Leaves each cold block with one call. ptxas's time grows faster than the
// number of calls in a kernel, and unrolled code repeats the same series of
// calls many times. So a series becomes a function, which all of its repeats
// share.

#ifndef CUDASAN_PASSES_TUNING_COLDOUTLINING_H
#define CUDASAN_PASSES_TUNING_COLDOUTLINING_H

#include "llvm/IR/Module.h"

namespace cudasan {

void outlineColdCalls(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_COLDOUTLINING_H
