// Lets the runtime stop a failing thread in the user's frame, since a debugger
// cannot unwind optimized device code out of the runtime's.

#ifndef CUDASAN_PASSES_CALLS_DEBUGGERTRAPS_H
#define CUDASAN_PASSES_CALLS_DEBUGGERTRAPS_H

#include "passes/support/Config.h"

#include "llvm/IR/Module.h"

namespace cudasan {

// Call the first just before the runtime is linked in, and the second just
// after.
void addDebuggerTraps(llvm::Module &M, const Config &Cfg);
void tellRuntimeWhoTraps(llvm::Module &M, const Config &Cfg);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_DEBUGGERTRAPS_H
