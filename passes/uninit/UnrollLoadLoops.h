// Unrolls a direct copy's loops as ptxas would have.
//
// ptxas unrolls a small loop until about 16 loads are in flight, which is what
// makes a kernel with few threads fast. It leaves alone a loop that tests for
// poison, and the test waits for the loads before it.

#ifndef CUDASAN_PASSES_UNINIT_UNROLLLOADLOOPS_H
#define CUDASAN_PASSES_UNINIT_UNROLLLOADLOOPS_H

#include "llvm/IR/PassManager.h"

namespace cudasan::uninit {

void unrollLoadLoops(llvm::Function &Copy, llvm::FunctionAnalysisManager &FAM);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_UNROLLLOADLOOPS_H
