// Unrolls long loops over local arrays, as nvcc does with no pragma.
//
// An array stays in registers only if all its indices become constants. Other
// loops keep LLVM's lower limit, since each copy of an access needs its check.

#ifndef CUDASAN_PASSES_DIALECT_UNROLLING_H
#define CUDASAN_PASSES_DIALECT_UNROLLING_H

#include "llvm/Analysis/LoopAnalysisManager.h"

namespace cudasan {

// Only marks the loop, for the unroller that comes next.
void requestFullUnrolling(llvm::Loop &L,
                          llvm::LoopStandardAnalysisResults &Analyses);

} // namespace cudasan

#endif // CUDASAN_PASSES_DIALECT_UNROLLING_H
