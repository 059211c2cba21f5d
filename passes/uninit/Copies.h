// Turns small copies into a load and a store, whose value can be tested in
// registers. The back end would do the same.

#ifndef CUDASAN_PASSES_UNINIT_COPIES_H
#define CUDASAN_PASSES_UNINIT_COPIES_H

#include "llvm/IR/Function.h"

namespace cudasan::uninit {

void expandSmallCopies(llvm::Function &F);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_COPIES_H
