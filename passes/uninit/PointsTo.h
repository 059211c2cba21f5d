// Finds what a pointer may point into, across the calls of a module.

#ifndef CUDASAN_PASSES_UNINIT_POINTSTO_H
#define CUDASAN_PASSES_UNINIT_POINTSTO_H

#include "passes/access/Access.h"
#include "passes/support/Config.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Argument.h"

namespace cudasan::uninit {

struct PointsTo {
  // Locals, by-value parameters and shared variables.
  llvm::SmallSetVector<llvm::Value *, 2> OnChip;
  // The kernel parameters that hold the pointer, alone or in a struct.
  llvm::SmallSetVector<llvm::Argument *, 2> Parameters;
  // The pointer may point anywhere. Device and constant variables appear in no
  // field, since they start out written.
  bool IsUnknown = false;

  static PointsTo of(llvm::Value *Pointer, const Config &Cfg);

  bool mayBeLocal() const;
  bool mayBeOnChip() const { return IsUnknown || !OnChip.empty(); }
  bool mayOverlap(const PointsTo &Other) const;
};

// Whether the access is off global memory, even if its object is unknown.
bool isToSharedSpace(const Access &A);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_POINTSTO_H
