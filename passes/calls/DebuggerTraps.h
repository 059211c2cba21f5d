// Lets the runtime stop a failing thread in the user's frame, since a debugger
// cannot unwind optimized device code out of the runtime's.

#ifndef CUDASAN_PASSES_CALLS_DEBUGGERTRAPS_H
#define CUDASAN_PASSES_CALLS_DEBUGGERTRAPS_H

#include "passes/support/Config.h"
#include "llvm/IR/Module.h"

namespace cudasan {

// These two go just before and just after the runtime is linked in.
void addStops(llvm::Module &M, const Config &Cfg);
void tellRuntimeWhoStops(llvm::Module &M, const Config &Cfg);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_DEBUGGERTRAPS_H
