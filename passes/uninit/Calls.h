// Carries flags through the calls that were not inlined, in an abi::Exchange on
// the caller's stack. So a function's signature is the same with any checks.

#ifndef CUDASAN_PASSES_UNINIT_CALLS_H
#define CUDASAN_PASSES_UNINIT_CALLS_H

#include "passes/support/Config.h"
#include "passes/uninit/Checkpoint.h"
#include "passes/uninit/StoreWidthAnalysis.h"

namespace cudasan::uninit {

class CallFlags {
public:
  using TaintLookUp = llvm::function_ref<Taint(llvm::Value *)>;

  CallFlags(llvm::Function &F, const FunctionBoundary &Boundary,
            const StoreWidthAnalysis &Memory, Checkpoints &Checks,
            FlagPool &Pool, const Config &Cfg);

  bool carries(const llvm::Instruction &I) const { return Calls.contains(&I); }

  // The taints of the function's parameters.
  llvm::DenseMap<llvm::Value *, Taint> receiveArguments();
  // Tests the memory of the function's by-value parameters. This adds blocks.
  void followByValueCopies();
  // Returns the taint of the result.
  Taint passArguments(llvm::CallInst &Call, TaintLookUp TaintOf);
  void passResult(llvm::ReturnInst &Return, const Taint &T);

  // Null if the function makes no call that carries flags.
  llvm::AllocaInst *ownExchange() const { return Own; }

private:
  struct ByValueCopy {
    llvm::Argument *Parameter;
    llvm::Value *Source, *SourceWidth;
  };

  llvm::Value *emitCallersExchange(llvm::IRBuilderBase &B);
  Taint receive(llvm::IRBuilderBase &B, llvm::Value *Exchange, llvm::Type *Ty,
                size_t Slot, size_t End);
  void pass(llvm::Instruction &Before, llvm::Value *Exchange, llvm::Type *Ty,
            const Taint &T, size_t Slot, size_t End);

  llvm::Function &F;
  llvm::Argument *const Context;
  const llvm::SmallPtrSet<const llvm::Instruction *, 8> Calls;
  const StoreWidthAnalysis &Memory;
  Checkpoints &Checks;
  FlagPool &Pool;
  const Config &Cfg;
  llvm::AllocaInst *Own = nullptr;
  llvm::Value *Callers = nullptr;
  llvm::SmallVector<ByValueCopy, 0> Copies;
};

} // namespace cudasan::uninit

#endif // CUDASAN_PASSES_UNINIT_CALLS_H
