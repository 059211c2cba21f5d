// Runs before the optimizer, and keeps it from hiding or inventing bad
// accesses.

#ifndef CUDASAN_PASSES_PREPARE_H
#define CUDASAN_PASSES_PREPARE_H

#include "passes/support/Config.h"

#include "llvm/IR/Module.h"

namespace cudasan {

void prepareModule(llvm::Module &M, const Config &Cfg);

// Once checks are about to go in, variables need no more protection.
void unpinVariables(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_PREPARE_H
