// Finds offsets that may hold the distance between two objects. `a + (b - a)`
// legally leaves its root, so such a pointer is judged by its address alone.

#ifndef CUDASAN_PASSES_ACCESS_POINTERDIFFERENCES_H
#define CUDASAN_PASSES_ACCESS_POINTERDIFFERENCES_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Marks each GEP and access marker whose offset is computed from a pointer.
void markRebasingOffsets(llvm::Module &M);

bool hasRebasingOffset(const llvm::Value &V);

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_POINTERDIFFERENCES_H
