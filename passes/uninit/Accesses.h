// Tests the values of loads, stores and atomics, and follows copies.

#ifndef CUDASAN_PASSES_UNINIT_ACCESSES_H
#define CUDASAN_PASSES_UNINIT_ACCESSES_H

#include "passes/uninit/AccessedValue.h"
#include "passes/uninit/Tracker.h"

namespace cudasan::uninit {

struct AccessFollower {
  ModuleFacts &Facts;
  DescriptorTable &Descriptors;
  Checkpoints &Checks;
  const GuardedLoads &Guarded;
  // No term of the taints that it returns has NeedsNaN set.
  llvm::function_ref<Taint(llvm::Value *)> TaintOf;

  // I must make an access. Returns the taint of its result.
  Taint follow(llvm::Instruction &I) const;

private:
  ValueSite siteOf(const Access &A, const PointsTo &Where,
                   abi::ValueKind Kind) const;
  Probe probeOf(const AccessedValue &T, const Piece &P, const PointsTo &Where,
                abi::ValueKind Kind, llvm::Value *Matches) const;
  void useAddress(const Access &A) const;
  Taint followLoad(const AccessedValue &T, const PointsTo &Where) const;
  void followStoredPiece(const AccessedValue &T, const Piece &P,
                         const PointsTo &Where, abi::ValueKind Kind,
                         const Taint &Stored) const;
  void followStore(const AccessedValue &T, const PointsTo &Where) const;
  Taint followAtomic(const AccessedValue &T, const PointsTo &Where) const;
  void followBulkWrite(const Access &A) const;
  void followRequest(const Access &A) const;
};

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_ACCESSES_H
