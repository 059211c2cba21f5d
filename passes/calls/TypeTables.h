// Moves the front end's type tables (see runtime/abi/Types.h) into the program.

#ifndef CUDASAN_PASSES_CALLS_TYPETABLES_H
#define CUDASAN_PASSES_CALLS_TYPETABLES_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Call this on both sides, before the optimizer.
void takeTypeTables(llvm::Module &M);

// Call this once the checks are in, or they would take the tables for the
// program's variables.
void defineKernelTypes(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_TYPETABLES_H
