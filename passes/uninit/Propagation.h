// The taint of a computed value. Where an operation may hide unwritten bits in
// a way that is not modelled, they count as written.

#ifndef CUDASAN_PASSES_UNINIT_PROPAGATION_H
#define CUDASAN_PASSES_UNINIT_PROPAGATION_H

#include "passes/uninit/Taint.h"

namespace cudasan::uninit {

// I may be any instruction but a phi, an access, a shuffle between lanes or a
// call to a function.
Taint propagate(llvm::Instruction &I,
                llvm::function_ref<Taint(llvm::Value *)> TaintOf,
                FlagPool &Pool);

// Whether Phi takes a maximum, a choice by comparison or a converted integer.
// Such a value need not be a NaN even when it comes from an unwritten one.
bool mayHideNaN(llvm::PHINode &Phi);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_PROPAGATION_H
