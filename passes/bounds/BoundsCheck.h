// cuda-bounds: guards each access that cannot be proved to stay inside its
// object.

#ifndef CUDASAN_PASSES_BOUNDS_BOUNDSCHECK_H
#define CUDASAN_PASSES_BOUNDS_BOUNDSCHECK_H

#include "passes/access/Fields.h"
#include "passes/check/Instrumenter.h"
#include "passes/support/Config.h"

namespace cudasan::bounds {

// Call this once scalars are in registers, and before any other optimization.
void prepare(llvm::Module &M, const Fields &Known, const Config &Cfg);

// It is needed even if the check is off: a bounds clone has the same signature
// with any checks, and its bounds may reach a file that does check them.
std::unique_ptr<Instrumenter> instrument(const Config &Cfg);

} // namespace cudasan::bounds

#endif // CUDASAN_PASSES_BOUNDS_BOUNDSCHECK_H
