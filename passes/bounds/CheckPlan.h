// Decides which accesses need a check, and merges the checks.
//
// Accesses at constant distances from each other form a range, which is
// compared once. The ranges of a stretch of straight-line code form a group,
// which branches once: branches cost more than compares, because they stop
// loads from overlapping.

#ifndef CUDASAN_PASSES_BOUNDS_CHECKPLAN_H
#define CUDASAN_PASSES_BOUNDS_CHECKPLAN_H

#include "passes/access/Access.h"
#include "passes/access/Address.h"
#include "passes/access/ValueRanges.h"
#include "passes/bounds/Provenance.h"
#include "passes/check/Instrumenter.h"

namespace cudasan {

struct CheckedRange {
  // The address of the range's first access. The pointer is null for an access
  // marker.
  llvm::Value *Pointer = nullptr;
  Address Where;
  llvm::SmallVector<Site, 2> Sites;
  // The bytes touched, from the first access's address.
  int64_t Low = 0;
  int64_t High = 0;
  // In place of High, for a memory intrinsic of variable length.
  llvm::Value *VariableSize = nullptr;
  // The next four fields are copied from the first Access.
  AccessRole Role = AccessRole::Ordinary;
  llvm::Value *IsActive = nullptr;
  bool IsSkippable = true;
  unsigned AccessIndex = 0;

  // If set, Where.Base is this object and offsets are compared, not addresses.
  std::optional<StaticObject> Object;
  // The offset and the object's size are compared in 32 bits.
  bool HasNarrowOffset = false;
  // Only the alignment is in doubt.
  bool IsInBounds = false;
  // Unset if there is an Object.
  Bounds Limits;
  bool IsRebased = false;

  // If set, and true at run time, the range is legal in the whole loop.
  llvm::Value *LoopGuard = nullptr;

  bool hasAddress() const {
    return Pointer && !(Object && Object->Kind == abi::ObjectKind::Parameter);
  }
};

struct CheckGroup {
  llvm::Instruction *Before;
  llvm::SmallVector<CheckedRange, 2> Ranges;
};

struct CheckPlan {
  std::vector<CheckGroup> Groups;
  unsigned Checked = 0;
  unsigned Proven = 0;
};

// With Merge, address computations move up to their group. A build that
// recovers never merges, since each access needs a verdict of its own.
CheckPlan planChecks(const FunctionContext &Context, Provenance &Roots,
                     ValueRanges &Ranges, bool Merge);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_CHECKPLAN_H
