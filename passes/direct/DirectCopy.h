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
  // Takes the claims off Kernel. Null if a copy would not pay.
  static std::unique_ptr<DirectCopy> create(llvm::Function &Kernel,
                                            const Config &Cfg);

  llvm::Function &function() const { return Copy; }

  // Begin and End, if the host can give the bounds of Root.
  std::optional<std::pair<llvm::Value *, llvm::Value *>>
  emitBounds(llvm::IRBuilderBase &B, llvm::Value &Root);

  // Call it when the copy has its checks.
  void definePlan() const;

private:
  DirectCopy(llvm::Function &Copy, Claims Made) : Copy(Copy), Made(Made) {}

  llvm::Function &Copy;
  const Claims Made;
  llvm::SmallVector<abi::ParameterField> Given;
};

} // namespace cudasan::direct

#endif // CUDASAN_PASSES_DIRECT_DIRECTCOPY_H
