// A branch that does nothing but choose values is treated as a select: it is no
// use of its condition, and the values depend on that. So it makes no
// difference whether the optimizer turns `?:` into one.
//
//   br i1 %c, label %a, label %b
//   ...
//   %value = phi [ %x, %a ], [ %y, %b ]
//   %condition = phi [ %c, %a ], [ %c, %b ]   ; added, to bring the taint of %c

#ifndef CUDASAN_PASSES_UNINIT_CHOICES_H
#define CUDASAN_PASSES_UNINIT_CHOICES_H

#include "passes/uninit/CodeOrigin.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/PostDominators.h"

namespace cudasan::uninit {

// Tells which code has an effect other than its result. Construct this before
// any check exists.
class SideEffects {
public:
  SideEffects(llvm::Module &M, CodeOrigins &Origins);

  bool areIn(llvm::BasicBlock &Block) const;

private:
  bool areIn(llvm::Instruction &I, bool IgnoresLocals) const;
  void classify(llvm::Function &F);

  CodeOrigins &Origins;
  llvm::DenseMap<const llvm::Function *, bool> IsPure;
};

class Choices {
public:
  Choices(llvm::Function &F, const SideEffects &Effects)
      : Effects(Effects), Dominators(F), PostDominators(F) {}

  // If the branch or switch is a choice, returns the phis that depend on it,
  // the added ones among them. No block may have been split yet.
  llvm::SmallVector<llvm::PHINode *> tryToAdd(llvm::Instruction &Branch);

  bool contains(const llvm::Instruction &Branch) const {
    return Branches.contains(&Branch);
  }
  // The added phis of conditions whose taint Phi takes. They are in Phi's
  // block.
  llvm::SmallVector<llvm::PHINode *, 1> conditionsOf(llvm::PHINode &Phi) const {
    return Conditions.lookup(&Phi);
  }
  void eraseConditions();

private:
  using Blocks = llvm::SmallSetVector<llvm::BasicBlock *, 8>;

  bool findArms(llvm::BasicBlock &Head, llvm::BasicBlock &Join, Blocks &Arms);
  llvm::PHINode *addCondition(const Blocks &Arms, llvm::BasicBlock &Join);

  const SideEffects &Effects;
  const llvm::DominatorTree Dominators;
  const llvm::PostDominatorTree PostDominators;
  llvm::DenseMap<const llvm::BasicBlock *, bool> HasEffects;
  llvm::SmallPtrSet<const llvm::Instruction *, 8> Branches;
  llvm::DenseMap<llvm::PHINode *, llvm::SmallVector<llvm::PHINode *, 1>>
      Conditions;
  llvm::SmallSetVector<llvm::PHINode *, 8> Added;
};

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_CHOICES_H
