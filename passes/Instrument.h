// Guards each device memory access that cannot be proved to stay inside its
// object. It runs after the optimizer.

#ifndef CUDASAN_PASSES_INSTRUMENT_H
#define CUDASAN_PASSES_INSTRUMENT_H

#include "llvm/IR/PassManager.h"

namespace cudasan {

void instrumentModule(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                      const llvm::Module *Tool);

} // namespace cudasan

#endif // CUDASAN_PASSES_INSTRUMENT_H
