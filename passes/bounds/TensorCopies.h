// Checks the global side of each copy through a tensor map (see
// runtime/abi/TensorMaps.h).

#ifndef CUDASAN_PASSES_BOUNDS_TENSORCOPIES_H
#define CUDASAN_PASSES_BOUNDS_TENSORCOPIES_H

#include "passes/check/Instrumenter.h"

namespace cudasan {

// Call this before planChecks. Each call that it adds yields the size of the
// copy's tile, which is then checked like any other access.
void checkTensorCopies(FunctionContext &Context);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_TENSORCOPIES_H
