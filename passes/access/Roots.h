// Follows a pointer back to its root: the variable, parameter, load or call
// that it was computed from. Use Address.h to learn the offset as well, and
// uninit/PointsTo.h to look across calls.

#ifndef CUDASAN_PASSES_ACCESS_ROOTS_H
#define CUDASAN_PASSES_ACCESS_ROOTS_H

#include "llvm/Analysis/ValueTracking.h"

namespace cudasan {

// Quick searches. Where they give up, they return the pointer that they
// reached.

// It stops at a phi or a select.
inline llvm::Value *rootOf(llvm::Value *Pointer) {
  return llvm::getUnderlyingObject(Pointer);
}
inline const llvm::Value *rootOf(const llvm::Value *Pointer) {
  return llvm::getUnderlyingObject(Pointer);
}

// It passes a phi or a select whose operands all have the same root.
inline const llvm::Value *commonRootOf(const llvm::Value *Pointer) {
  return llvm::getUnderlyingObjectAggressive(Pointer);
}

// It passes every phi and select.
llvm::SmallVector<const llvm::Value *>
rootsOf(const llvm::Value *Pointer,
        unsigned MaxSteps = llvm::MaxLookupSearchDepth);
constexpr unsigned NoStepLimit = 0;

// The exact search, on which a pointer's bounds depend.

// Whether V is an offset or a cast of its first operand.
bool keepsRoot(const llvm::Value &V);

// Passes offsets and casts. Sets IsRebased if an offset may hold a pointer
// difference (see PointerDifferences.h).
llvm::Value *stripOffsets(llvm::Value *Pointer, bool &IsRebased);

// If V is a bounds refresh (see calls/BoundsRefresh.h), its operand; else null.
llvm::Value *refreshedPointer(const llvm::Value &V);

struct RootTrace {
  // Null if there are several roots.
  llvm::Value *OnlyRoot = nullptr;
  // Whether an offset on the way to any root may hold a pointer difference.
  bool IsRebased = false;
};
RootTrace traceRoots(llvm::Value *Pointer);

// Kinds of root.

// A local or a by-value parameter, of which each thread has its own.
bool isThreadLocal(const llvm::Value &Root);
bool isInSharedSpace(const llvm::Value &Root);
bool hasOnlySharedRoots(const llvm::Value *Pointer);

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_ROOTS_H
