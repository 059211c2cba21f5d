// Gives each kernel its own shared variables.
//
// When kernels share their callees, ptxas puts a variable at one offset for all
// that use it. That leaves gaps, and a kernel that just fits would not build.

#ifndef CUDASAN_PASSES_TUNING_PRIVATESHARED_H
#define CUDASAN_PASSES_TUNING_PRIVATESHARED_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Copies each variable that several kernels use, and the functions that lead to
// it. The originals are left for dead code elimination.
void separateSharedVariables(llvm::Module &M);

// Call this after separateSharedVariables. When kernels share their callees,
// ptxas also ignores the alignment of dynamic shared memory, which a tensor
// copy needs. So this pads each kernel's variables as a plain build does.
void padBeforeDynamicShared(llvm::Module &M);

// A copy that no other file can call.
llvm::Function *clonePrivately(llvm::Function &F);

// Call this before the optimizer. ptxas widens accesses to shared memory by the
// layout that it has chosen, but not when kernels share their callees. So this
// aligns the variables that can be accessed widely. It also puts them first, so
// that neither ptxas, which sorts by alignment, nor the driver's compiler,
// which keeps the order, adds padding.
void alignSharedVariables(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_PRIVATESHARED_H
