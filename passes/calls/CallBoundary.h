// Carries bounds and the call chain through calls that were not inlined.
//
// A device function's body moves to a bounds clone that takes the bounds of
// each pointer and a context, and returns bounds with a pointer. The original
// symbol stays, as a thunk, for callers that were not sanitized. A call into
// another translation unit goes to a weak bounds clone that forwards to the
// original; if that unit was sanitized, the device link picks its strong bounds
// clone instead.

#ifndef CUDASAN_PASSES_CALLS_CALLBOUNDARY_H
#define CUDASAN_PASSES_CALLS_CALLBOUNDARY_H

#include "passes/calls/Bounds.h"
#include "passes/support/Config.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace cudasan {

struct ExpiredLocal {
  llvm::Value *Storage;
  llvm::WeakTrackingVH IsDead;
};

// A pointer that leaves the function, and the operands that await its bounds.
struct OutgoingPointer {
  llvm::Use *Pointer;
  std::array<llvm::Use *, Bounds::WordCount> Words;
  // The locals that the pointer might point to, and that might be out of scope
  // when it leaves.
  llvm::SmallVector<ExpiredLocal, 0> ExpiredLocals = {};
};

// What instrumenting one function has to read and to fill in.
struct FunctionBoundary {
  // Null unless the function is a bounds clone.
  llvm::Argument *Context = nullptr;
  // The bounds that arrive with parameters and with the results of calls.
  llvm::DenseMap<llvm::Value *, Bounds> Received;
  llvm::SmallVector<OutgoingPointer, 0> Outgoing;
  // Calls whose last argument awaits a context.
  llvm::SmallVector<llvm::CallInst *, 0> Calls;
};

using CallBoundaries = llvm::DenseMap<llvm::Function *, FunctionBoundary>;

bool isProvidedByCuda(llvm::StringRef Name);

// Makes F's body a call to Callee with F's leading parameters.
void emitForwardingBody(llvm::Function &F, llvm::Function &Callee);

CallBoundaries addBoundsClones(llvm::Module &M, const Config &Cfg);

// The parameters that the source declares, without the hidden ones.
llvm::MutableArrayRef<llvm::Argument> originalParameters(llvm::Function &Clone);

// Call this after instrumenting. It puts the body of each exported clone behind
// a forwarder. Otherwise the device link, which keeps the calls of a weak clone
// that it drops, would see a cycle through the thunk, and give up sizing the
// stack.
void hideCloneBodies(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_CALLBOUNDARY_H
