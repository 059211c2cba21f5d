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
  // Its taints need no NaN.
  llvm::function_ref<Taint(llvm::Value *)> TaintOf;

  // I makes accesses. Returns the taint of its result.
  Taint follow(llvm::Instruction &I) const;

private:
  ValueSite siteOf(const Access &A, const Targets &Where,
                   abi::ValueKind Kind) const;
  Probe probeOf(const Transfer &T, const Piece &P, const Targets &Where,
                abi::ValueKind Kind, llvm::Value *Matches) const;
  void useAddress(const Access &A) const;
  Taint followLoad(const Transfer &T, const Targets &Where) const;
  void followStoredPiece(const Transfer &T, const Piece &P,
                         const Targets &Where, abi::ValueKind Kind,
                         const Taint &Stored) const;
  void followStore(const Transfer &T, const Targets &Where) const;
  Taint followAtomic(const Transfer &T, const Targets &Where) const;
  void followBulkWrite(const Access &A) const;
  void followRequest(const Access &A) const;
};

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_ACCESSES_H
