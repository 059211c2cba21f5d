// Makes a kernel's direct copy (see runtime/abi/Direct.h). The kernel itself
// keeps its signature, for graphs, the driver API and launches from the device.

#ifndef CUDASAN_PASSES_DIRECT_DIRECTCOPY_H
#define CUDASAN_PASSES_DIRECT_DIRECTCOPY_H

#include "passes/direct/ProofObligations.h"
#include "passes/support/Config.h"

#include "llvm/IR/IRBuilder.h"

namespace cudasan::direct {

bool mayHaveCopy(const llvm::Function &F, const Config &Cfg);

class DirectCopy {
public:
  // Moves Kernel's obligations to the copy. Returns null, and drops them, if a
  // copy would not pay.
  static std::unique_ptr<DirectCopy> create(llvm::Function &Kernel,
                                            const Config &Cfg);

  llvm::Function &function() const { return Copy; }

  // Loads the begin and the end of Root's allocation, if the host can pass
  // them.
  std::optional<std::pair<llvm::Value *, llvm::Value *>>
  emitBounds(llvm::IRBuilderBase &B, llvm::Value &Root);

  void setPremises(llvm::ArrayRef<abi::Premise> All) { Premises.assign(All); }

  // Call this once the copy has its checks.
  void definePlan() const;

private:
  DirectCopy(llvm::Function &Copy, ProofObligations Made)
      : Copy(Copy), Made(Made) {}

  llvm::Function &Copy;
  const ProofObligations Made;
  llvm::SmallVector<abi::ParameterField> Given;
  llvm::SmallVector<abi::Premise, 0> Premises;
};

} // namespace cudasan::direct

#endif // CUDASAN_PASSES_DIRECT_DIRECTCOPY_H
