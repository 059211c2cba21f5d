// Marks the accesses that could run from an array member into another field.
//
// Only Clang's own IR still says which field a pointer came from. A pointer
// belongs to a member for as long as it keeps the member's element type. Any
// other use is a deliberate reinterpretation, such as container_of or a copy
// that spans fields, and is checked against the whole object alone.

#ifndef CUDASAN_PASSES_BOUNDS_MEMBERARRAYS_H
#define CUDASAN_PASSES_BOUNDS_MEMBERARRAYS_H

#include "passes/access/Fields.h"
#include "passes/support/Config.h"

namespace cudasan {

// Call this once scalars are in registers, and before any other optimization.
void markMemberAccesses(llvm::Module &M, const Fields &Known,
                        const Config &Cfg);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_MEMBERARRAYS_H
