// Finds the uses of a local that its lifetime markers do not cover.
//
// An access gets an access marker that always fails, on a branch that is taken
// if the pointer is the local's and the local is out of scope. That holds no
// address, so the local can still be promoted to registers. A pointer that
// leaves the function carries the news in its bounds; one that goes through
// memory is the business of Frames.h.

#ifndef CUDASAN_PASSES_BOUNDS_SCOPES_H
#define CUDASAN_PASSES_BOUNDS_SCOPES_H

#include "passes/calls/CallBoundary.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace cudasan {

enum class ScopeStage : uint8_t {
  // No address has been moved out of its scope yet, so a pointer that is held
  // while its local is dead stays bad when the local's next lifetime begins.
  Unoptimized,
  Optimizing,
  // Calls that remain will not be inlined.
  Final,
};

// Returns whether F changed.
bool markExpiredAccesses(llvm::Function &F, ScopeStage Stage);

// The same, also for pointers that are held in other locals. Run it before
// SROA, which would expose such an access and delete it in one step.
bool exposeExpiredAccesses(llvm::Function &F, ScopeStage Stage,
                           llvm::FunctionAnalysisManager &FAM);

// The final stage. It also fills in each handover's ExpiredLocals.
void finishScopes(llvm::Function &F, FunctionBoundary &Boundary);

// The End to hand over: negated if the bounds are those of an expired local.
llvm::Value *emitHandedEnd(llvm::IRBuilderBase &B, const Handover &H,
                           const Bounds &Limits);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_SCOPES_H
