// Replaces inline PTX with ordinary IR and llvm.nvvm intrinsics.

#ifndef CUDASAN_PASSES_CPU_LOWERPTX_H
#define CUDASAN_PASSES_CPU_LOWERPTX_H

#include "llvm/IR/Module.h"

namespace cudasan {

// M is still an NVPTX module. PTX that has no lowering becomes a call to
// tag::Unsupported, so it stops only a program that reaches it.
void lowerInlinePtx(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CPU_LOWERPTX_H
