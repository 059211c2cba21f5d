// cuda-race and cuda-sync: report the accesses and the synchronization of
// sampled blocks to the runtime in runtime/device/thread.

#ifndef CUDASAN_PASSES_THREAD_THREADCHECK_H
#define CUDASAN_PASSES_THREAD_THREADCHECK_H

#include "passes/check/Instrumenter.h"
#include "passes/support/Config.h"

namespace cudasan::thread {

// Call this before the optimizer. For cuda-race the optimizer must also run
// with -disable-licm-promotion, or LICM may have every thread load a variable
// that only one thread updates in a loop.
void prepare(llvm::Module &M, const Config &Cfg);

std::unique_ptr<Instrumenter> instrument(const Config &Cfg);

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_THREADCHECK_H
