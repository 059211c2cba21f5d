// Keeps a trace of accesses that the optimizer may delete for being out of
// bounds: it drops `a[4] = 1` on a local `int a[4]`, and folds such a read.
//
// A marker is an llvm.annotation of the access's offset. It holds no pointer
// and costs nothing in the optimizer's models, so the object can still be
// promoted to registers. Most markers are proved safe or superseded by the
// access itself; the rest become checks.

#ifndef CUDASAN_PASSES_ACCESS_ACCESSMARKERS_H
#define CUDASAN_PASSES_ACCESS_ACCESSMARKERS_H

#include "passes/access/Address.h"
#include "passes/access/StaticObject.h"

#include "llvm/IR/IntrinsicInst.h"

namespace cudasan {

struct AccessMarker {
  llvm::IntrinsicInst *Inst;
  // The offset in the object. It has exactly one term, and no base.
  Address Where;
  uint64_t Size;
  abi::AccessType Type;
  // The object's size is negated if the object is out of scope.
  StaticObject Object;

  static std::optional<AccessMarker> of(llvm::Instruction &I);
};

// Inserts a marker, unless Where is a constant offset within the object. The
// base of Where is ignored.
void insertAccessMarker(llvm::IRBuilderBase &B, const Address &Where,
                        uint64_t Size, abi::AccessType Type,
                        const StaticObject &Object);

// Marks newly exposed accesses, and drops markers whose offset has become a
// legal constant. Returns whether F changed.
bool updateAccessMarkers(llvm::Function &F);

// Drops the markers of accesses that survived the optimizer.
void dropSupersededMarkers(llvm::Function &F);

void eraseAccessMarkers(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_ACCESS_ACCESSMARKERS_H
