// Sends a host module's calls into the CUDA runtime through libcudasan.so.
// Interposing by symbol order would be bypassed by a static cudart.

#ifndef CUDASAN_PASSES_HOST_HOSTCALLS_H
#define CUDASAN_PASSES_HOST_HOSTCALLS_H

#include "passes/support/Config.h"

#include "llvm/IR/Module.h"

namespace cudasan {

// Whether F declares one of the functions that libcudart exports.
bool isCudartFunction(const llvm::Function &F);

// Clang's stubs, unlike nvcc's, launch with a shape and a stream that nothing
// has set when a kernel is called through a plain function pointer.
void skipUnconfiguredLaunches(llvm::Module &M);

// Call this before the optimizer, whose tail calls would drop frames from
// reports.
void keepCallerFrames(llvm::Module &M);

// Call this after the optimizer. It links in the shim (runtime/shim) if the
// module needs one.
void redirectHostCalls(llvm::Module &M, const Config &Cfg);

} // namespace cudasan

#endif // CUDASAN_PASSES_HOST_HOSTCALLS_H
