// Recognizes the counter by which a pipeline goes round its stages.

#ifndef CUDASAN_PASSES_SUPPORT_RINGCOUNTERS_H
#define CUDASAN_PASSES_SUPPORT_RINGCOUNTERS_H

#include "llvm/IR/Value.h"

namespace cudasan {

// `Before + 1 == Stages ? 0 : Before + 1`, or any form that agrees with it
// while Before is at least -1 and below Stages.
struct RingStep {
  llvm::Value *Before;
  uint64_t Stages;
};

std::optional<RingStep> asRingStep(llvm::Value *V);

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_RINGCOUNTERS_H
