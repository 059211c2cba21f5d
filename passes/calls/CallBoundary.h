// Carries bounds and the call chain through calls that were not inlined.
//
// A device function's body moves to a companion that takes the bounds of each
// pointer and a context, and returns bounds with a pointer. The original symbol
// stays, as a thunk, for callers that were not sanitized. A call into another
// translation unit goes to a weak companion that forwards to the original; if
// that unit was sanitized, the device link picks its strong companion instead.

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
struct Handover {
  llvm::Use *Pointer;
  std::array<llvm::Use *, Bounds::WordCount> Words;
  // Locals that it might point to, and that might be out of scope by then.
  llvm::SmallVector<ExpiredLocal, 0> ExpiredLocals = {};
};

// What instrumenting one function has to read and to fill in.
struct FunctionBoundary {
  // Null unless the function is a companion.
  llvm::Argument *Context = nullptr;
  // For parameters and call results.
  llvm::DenseMap<llvm::Value *, Bounds> Received;
  llvm::SmallVector<Handover, 0> Handovers;
  // Calls whose last argument awaits a context.
  llvm::SmallVector<llvm::CallInst *, 0> Calls;
};

using CallBoundaries = llvm::DenseMap<llvm::Function *, FunctionBoundary>;

bool isProvidedByCuda(llvm::StringRef Name);

// Makes F's body a call to Callee with F's leading parameters.
void emitForwardingBody(llvm::Function &F, llvm::Function &Callee);

CallBoundaries addCompanions(llvm::Module &M, const Config &Cfg);

// Those of a companion's parameters that the source declares.
llvm::MutableArrayRef<llvm::Argument>
originalParameters(llvm::Function &Companion);

// Call it after instrumenting. It puts each strong companion's body behind a
// forwarder. The device link keeps the calls of the weak companion that it
// drops, and would see a cycle through the thunk and give up sizing the stack.
void hideCompanionBodies(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_CALLBOUNDARY_H
