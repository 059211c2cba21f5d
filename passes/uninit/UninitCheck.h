// cuda-uninit: follows each value that may be unwritten from its load to its
// uses. docs/internals.md has the design.

#ifndef CUDASAN_PASSES_UNINIT_UNINITCHECK_H
#define CUDASAN_PASSES_UNINIT_UNINITCHECK_H

#include "passes/check/Instrumenter.h"
#include "passes/support/Config.h"

namespace cudasan::uninit {

// Both run before the optimizer, on either side of the promotion of scalars to
// registers.
void prepareBeforePromotion(llvm::Module &M, const Config &Cfg);
void prepareAfterPromotion(llvm::Module &M);

std::unique_ptr<Instrumenter> instrument(const Config &Cfg);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_UNINITCHECK_H
