// Tells the user what was checked (-Rpass=cudasan) and what could not be
// (-Rpass-missed=cudasan).

#ifndef CUDASAN_PASSES_BOUNDS_REMARKS_H
#define CUDASAN_PASSES_BOUNDS_REMARKS_H

#include "passes/bounds/CheckPlan.h"

namespace cudasan {

void emitRemarks(llvm::Function &F, const CheckPlan &Plan);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_REMARKS_H
