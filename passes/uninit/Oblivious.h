// Finds the accesses of a kernel that are oblivious: no data in memory decides
// which threads make them, how often, or where. Two launches with the same
// inputs then make the same such accesses.

#ifndef CUDASAN_PASSES_UNINIT_OBLIVIOUS_H
#define CUDASAN_PASSES_UNINIT_OBLIVIOUS_H

#include "passes/access/Access.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/PostDominators.h"

namespace cudasan::uninit {

class ControlDependence {
public:
  explicit ControlDependence(llvm::Function &F);

  // The terminators that directly decide whether Block runs.
  llvm::ArrayRef<llvm::Instruction *>
  controllersOf(const llvm::BasicBlock &Block) const;
  // The blocks whose phis may get their values by the way that Branch takes.
  llvm::ArrayRef<llvm::BasicBlock *>
  joinsOf(const llvm::Instruction &Branch) const;

private:
  llvm::DenseMap<const llvm::BasicBlock *,
                 llvm::SmallVector<llvm::Instruction *, 2>>
      Controllers;
  llvm::DenseMap<const llvm::Instruction *,
                 llvm::SmallVector<llvm::BasicBlock *>>
      Joins;
};

// What oblivious accesses depend on, besides the shape of a block and the size
// of its dynamic shared memory.
struct LaunchInputs {
  // Parameters, and loads of their fields.
  llvm::SmallSetVector<llvm::Value *, 4> Fields;
  bool HasGrid = false;
};

// Empty unless all of the accesses are oblivious.
std::optional<LaunchInputs> findInputs(llvm::ArrayRef<Access> Accesses,
                                       const ControlDependence &Control);

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_OBLIVIOUS_H
