// Gives a loop a second version, and chooses between the two before it starts.

#ifndef CUDASAN_PASSES_SUPPORT_LOOPVERSIONS_H
#define CUDASAN_PASSES_SUPPORT_LOOPVERSIONS_H

#include "passes/support/Thresholds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace cudasan {

// Nothing else may change the function's blocks while this exists.
class LoopVersioner {
public:
  explicit LoopVersioner(llvm::Function &F) : DT(F), LI(DT) {}

  // Returns the loop if it can be copied and there is room, and takes that
  // room. One version will lose Folded of the loop's instructions.
  llvm::Loop *reserve(llvm::BasicBlock &Header, size_t Folded = 0);

  // L goes on to run if Guard holds. Returns the copy, which runs otherwise.
  llvm::Loop &fork(llvm::Loop &L, llvm::Value &Guard);

private:
  llvm::DominatorTree DT;
  llvm::LoopInfo LI;
  size_t Room = threshold::MaxVersionedInstructions;
};

// Whether I may be a barrier or a warp operation.
bool meetsOtherThreads(const llvm::Instruction &I);

bool canVersion(const llvm::Loop &L);
size_t instructionCount(const llvm::Loop &L);

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_LOOPVERSIONS_H
