// The entry points of the passes. Neither needs Clang.

#ifndef CUDASAN_PASSES_PIPELINE_H
#define CUDASAN_PASSES_PIPELINE_H

#include "passes/support/Config.h"

#include "llvm/Passes/PassBuilder.h"

namespace cudasan {

// Teaches PB the names in Passes.def, and puts the passes in the default
// pipelines that it builds.
void registerPasses(llvm::PassBuilder &PB, const Config &Cfg);

// Optimizes M and adds the checks, as a compile with the plugin does. Machine
// is M's target, or null to optimize without a cost model.
//
// The driver also gives LLVM four options, which a caller should set as its
// process starts: -sink-common-insts=false and -hoist-common-insts=false keep
// source lines, -disable-machine-sink saves registers, and cuda-race needs
// -disable-licm-promotion.
void sanitizeModule(llvm::Module &M, const Config &Cfg,
                    llvm::TargetMachine *Machine,
                    llvm::OptimizationLevel Level);

} // namespace cudasan

#endif // CUDASAN_PASSES_PIPELINE_H
