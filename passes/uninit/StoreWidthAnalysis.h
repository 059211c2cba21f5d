// Works out which memory a module follows, and the store width (see
// runtime/abi/Contents.h) that its stores give to each object and each kernel
// parameter.

#ifndef CUDASAN_PASSES_UNINIT_STOREWIDTHANALYSIS_H
#define CUDASAN_PASSES_UNINIT_STOREWIDTHANALYSIS_H

#include "passes/support/Config.h"
#include "passes/uninit/CodeOrigin.h"
#include "passes/uninit/PointsTo.h"

namespace cudasan::uninit {

class StoreWidthAnalysis {
public:
  // Construct this before any check takes an address.
  StoreWidthAnalysis(llvm::Module &M, CodeOrigins &Origins, const Config &Cfg);

  // False if no load from T is ever tested, so that a store to T needs no mark.
  bool isFollowed(const PointsTo &T) const;
  abi::StoreWidth onChip(const PointsTo &T) const;

  // The shared variables that the kernel may use and that start out unwritten.
  llvm::ArrayRef<llvm::GlobalVariable *>
  sharedVariablesOf(llvm::Function &Kernel) const;

  // See abi::StoreKinds::LeavesPoison. The store is in F.
  void notePoisonStore(llvm::Function &F, const PointsTo &T);
  // Defines the kernel's abi::KernelStores, once all functions have their
  // tests.
  void summarize(llvm::Function &Kernel) const;

private:
  struct Effects {
    abi::StoreWidth Elsewhere = abi::StoreWidth::Byte;
    bool StoresPointers = false;
    abi::MapsForStores Maps = abi::MapsForStores::None;
    llvm::SmallSetVector<llvm::GlobalVariable *, 2> Shared;
    llvm::SmallSetVector<llvm::Function *, 2> Callees;
  };

  void scan(llvm::Instruction &I, Effects &Own);
  void addCallees(llvm::Function &F);
  bool mayBeUnwritten(llvm::Value *Object) const;
  abi::StoreWidth storeWidthOf(llvm::Value *Object) const;

  const Config &Cfg;
  // A kernel's effects include those of its callees.
  llvm::DenseMap<llvm::Function *, Effects> ByFunction;
  llvm::DenseMap<llvm::Value *, abi::StoreWidth> ByObject;
  llvm::DenseMap<llvm::Argument *, abi::StoreWidth> ByParameter;
  // The parameters through which a store always leaves the poison, and the
  // functions that do so through an unknown pointer.
  llvm::DenseSet<const llvm::Value *> LeavePoison;
  llvm::DenseSet<llvm::Value *> Escaping;
  // The shared variables of the user's code, as against a library's kernels.
  llvm::DenseSet<llvm::Value *> Poisoned;
  // The widest store through an unknown pointer, and the widest store to any
  // object that such a pointer may reach.
  abi::StoreWidth OfUnknownStores = abi::StoreWidth::Byte;
  abi::StoreWidth OfEscaping = abi::StoreWidth::Word;
};

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_STOREWIDTHANALYSIS_H
