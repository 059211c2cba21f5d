// Works out which memory a module follows, and the grain (see
// runtime/abi/Contents.h) that its stores give to each object and each kernel
// parameter.

#ifndef CUDASAN_PASSES_UNINIT_STOREWIDTHANALYSIS_H
#define CUDASAN_PASSES_UNINIT_STOREWIDTHANALYSIS_H

#include "passes/support/Config.h"
#include "passes/uninit/CodeOrigin.h"
#include "passes/uninit/PointsTo.h"

namespace cudasan::uninit {

class Grains {
public:
  // Construct it before any check takes an address.
  Grains(llvm::Module &M, Authors &Code, const Config &Cfg);

  // False if a load there is never judged, so that a store needs no mark.
  bool isFollowed(const Targets &T) const;
  abi::Grain onChip(const Targets &T) const;

  // Those of the variables that the kernel may use which start out unwritten.
  llvm::ArrayRef<llvm::GlobalVariable *>
  sharedVariablesOf(llvm::Function &Kernel) const;

  // Defines the kernel's abi::KernelStores.
  void summarize(llvm::Function &Kernel) const;

private:
  struct Effects {
    abi::Grain Elsewhere = abi::Grain::Byte;
    llvm::SmallSetVector<llvm::GlobalVariable *, 2> Shared;
    llvm::SmallSetVector<llvm::Function *, 2> Callees;
  };

  void scan(llvm::Instruction &I, Effects &Own);
  void addCallees(llvm::Function &F);
  bool mayBeUnwritten(llvm::Value *Object) const;
  abi::Grain grainOf(llvm::Value *Object) const;

  const Config &Cfg;
  // A kernel's include its callees'.
  llvm::DenseMap<llvm::Function *, Effects> ByFunction;
  llvm::DenseMap<llvm::Value *, abi::Grain> ByObject;
  llvm::DenseMap<llvm::Argument *, abi::Grain> ByParameter;
  llvm::DenseSet<llvm::Value *> Escaping;
  // The shared variables of the user's code, as against a library's kernels.
  llvm::DenseSet<llvm::Value *> Poisoned;
  // Of stores through unknown pointers, and of all that those may reach.
  abi::Grain OfUnknownStores = abi::Grain::Byte;
  abi::Grain OfEscaping = abi::Grain::Word;
};

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_STOREWIDTHANALYSIS_H
