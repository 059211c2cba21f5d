// Moves the front end's type tables (see runtime/abi/Types.h) into the program.

#ifndef CUDASAN_PASSES_CALLS_TYPETABLES_H
#define CUDASAN_PASSES_CALLS_TYPETABLES_H

#include "llvm/IR/Module.h"

namespace cudasan {

// On either side, before the optimizer.
void takeTypeTables(llvm::Module &M);

// Once the checks are in, which would take these for the program's variables.
void defineKernelTypes(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_TYPETABLES_H
