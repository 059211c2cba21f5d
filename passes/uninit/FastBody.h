// Gives a direct copy its fast body (see runtime/abi/Direct.h): a second copy
// of its blocks, in which trusted objects get no poison and no tests.

#ifndef CUDASAN_PASSES_UNINIT_FASTBODY_H
#define CUDASAN_PASSES_UNINIT_FASTBODY_H

#include "passes/direct/DirectCopy.h"

namespace cudasan::uninit {

// Code that a block's threads all start together, and never leave.
struct Body {
  llvm::BasicBlock *Start;
  llvm::SmallPtrSet<const llvm::Value *, 4> TrustedShared = {};
};

using Bodies = llvm::SmallVector<Body, 2>;

// Returns both bodies, or none if a fast one would not pay.
Bodies addFastBody(direct::DirectCopy &Copy, const Config &Cfg);

// Whether I is in a fast body, and accesses only trusted objects.
bool isTrusted(const llvm::Instruction &I);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_FASTBODY_H
