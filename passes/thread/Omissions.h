// Chooses the accesses that cuda-race could record, but leaves out.

#ifndef CUDASAN_PASSES_THREAD_OMISSIONS_H
#define CUDASAN_PASSES_THREAD_OMISSIONS_H

#include "passes/support/Config.h"

#include "llvm/IR/Module.h"

namespace cudasan::thread {

// Call this once the roles are assigned.
void omitAccesses(llvm::Module &M, const Config &Cfg);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_OMISSIONS_H
