// Follows a pointer back to its root, through GEPs, casts, phis and selects,
// and produces the root's bounds once.

#ifndef CUDASAN_PASSES_BOUNDS_PROVENANCE_H
#define CUDASAN_PASSES_BOUNDS_PROVENANCE_H

#include "passes/access/Roots.h"
#include "passes/calls/CallBoundary.h"
#include "passes/calls/DeviceRuntime.h"
#include "passes/direct/DirectCopy.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace cudasan {

class Provenance {
public:
  // Direct is null unless F is a direct copy.
  Provenance(llvm::Function &F, const FunctionBoundary &Boundary,
             const RuntimeCalls &Calls, DescriptorTable &Descriptors,
             direct::DirectCopy *Direct);

  Bounds boundsOf(llvm::Value *Pointer);

  // Whether the pointer's offset from its root may hold a pointer difference.
  bool isRebased(llvm::Value *Pointer);

  // The origin of a static object's bounds.
  llvm::Constant *originOf(const StaticObject &Object, bool HasAddress);

  // Whether a look-up may meet a shared or local address.
  bool looksUpArbitraryPointers() const { return LooksUpArbitraryPointers; }

  // Call this last, when all uses of the bounds exist. It moves each look-up to
  // where it is first needed, and lets it fall back on the objects of the
  // context that EmitContext gives.
  void placeLookUps(
      const llvm::DominatorTree &DT, const llvm::LoopInfo &LI,
      llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &)> EmitContext);

private:
  RootTrace traceOf(llvm::Value *Base);
  Bounds boundsOfRoot(llvm::Value *Root);
  Bounds boundsOfRefresh(llvm::Instruction &Refresh);
  Bounds boundsOfPhi(llvm::PHINode &Phi);
  Bounds boundsOfSelect(llvm::SelectInst &Select);

  llvm::Function &F;
  const RuntimeCalls &Calls;
  DescriptorTable &Descriptors;
  direct::DirectCopy *Direct;
  llvm::DenseMap<llvm::Value *, Bounds> Known;
  llvm::DenseMap<llvm::Value *, RootTrace> Traces;
  bool LooksUpArbitraryPointers = false;
};

// The origin to give the runtime for a pointer with these bounds.
llvm::Value *emitOrigin(llvm::IRBuilderBase &B, llvm::Value *Origin,
                        bool IsRebased);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_PROVENANCE_H
