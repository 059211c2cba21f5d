// Finds the uses of a local that its lifetime markers do not cover.
//
// A suspect access gets an access marker that always fails, on a branch that is
// taken if the pointer is the local's and the local is out of scope. The marker
// holds no address, so the local can still be promoted to registers. A pointer
// that is passed to another function is flagged in its bounds. A pointer that
// goes through memory is left to calls/Frames.h.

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

// Marks the accesses that may be out of scope. Returns whether F changed.
bool markExpiredAccesses(llvm::Function &F, ScopeStage Stage);

// As markExpiredAccesses, but also for pointers that are held in other locals.
// Run this before SROA, which would expose such an access and delete it in one
// step.
bool exposeExpiredAccesses(llvm::Function &F, ScopeStage Stage,
                           llvm::FunctionAnalysisManager &FAM);

// Runs the final stage, and fills in the ExpiredLocals of each outgoing
// pointer.
void finishScopes(llvm::Function &F, FunctionBoundary &Boundary);

// The End to pass along with the pointer. It is negated if the bounds are those
// of an expired local.
llvm::Value *emitOutgoingEnd(llvm::IRBuilderBase &B, const OutgoingPointer &Out,
                             const Bounds &Limits);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_SCOPES_H
