// Adds the checks to an optimized device module. The result still needs
// linkDeviceRuntime.

#ifndef CUDASAN_PASSES_INSTRUMENT_H
#define CUDASAN_PASSES_INSTRUMENT_H

#include "passes/support/Config.h"

#include "llvm/IR/PassManager.h"

namespace cudasan {

// Tool is the compiled custom tool, or null.
void instrumentModule(llvm::Module &M, const Config &Cfg,
                      llvm::FunctionAnalysisManager &FAM,
                      const llvm::Module *Tool);

} // namespace cudasan

#endif // CUDASAN_PASSES_INSTRUMENT_H
