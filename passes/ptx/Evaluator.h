// Works out, in IR, the addresses and predicates of an asm statement.
//
// It follows the integer instructions along the path that takes no branch.
// Whatever else writes a register makes it unknown, and an access that depends
// on an unknown register is left out.

#ifndef CUDASAN_PASSES_PTX_EVALUATOR_H
#define CUDASAN_PASSES_PTX_EVALUATOR_H

#include "passes/ptx/Effects.h"

namespace cudasan::ptx {

struct Evaluation : Effects {
  // An integer equal to each output, or null.
  llvm::SmallVector<llvm::Value *, 2> Outputs;
};

// B must stand before Call. Some of what it emits may go unused.
Evaluation evaluate(llvm::CallInst &Call, llvm::IRBuilderBase &B);

} // namespace cudasan::ptx

#endif // CUDASAN_PASSES_PTX_EVALUATOR_H
