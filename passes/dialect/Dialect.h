// Gives a source the meaning that it has under nvcc. The headers in
// include/cudasan/nvcc leave the marks that these steps act on.

#ifndef CUDASAN_PASSES_DIALECT_DIALECT_H
#define CUDASAN_PASSES_DIALECT_DIALECT_H

#include "passes/support/Config.h"

#include "llvm/IR/Module.h"

namespace cudasan::dialect {

// Both take a module as Clang made it.
void adaptDeviceSide(llvm::Module &M);
void adaptHostSide(llvm::Module &M, const Config &Cfg);

// Lets objects from nvcc and from Clang launch each other's kernels. Call this
// after the optimizer, which would give a stub the name of its alias.
void exportKernelStubs(llvm::Module &M);

} // namespace cudasan::dialect

#endif // CUDASAN_PASSES_DIALECT_DIALECT_H
