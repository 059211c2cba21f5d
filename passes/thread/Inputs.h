// Finds the reads that cannot race, because the kernel never writes to their
// allocation. Most reads of global memory are of this kind.

#ifndef CUDASAN_PASSES_THREAD_INPUTS_H
#define CUDASAN_PASSES_THREAD_INPUTS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace cudasan::thread {

class KernelInputs {
public:
  // Tests go before Start, which must come before every read.
  KernelInputs(llvm::Function &Kernel, llvm::Instruction &Start);

  // Whether the launch may write what Pointer points into. Null if unknown.
  llvm::Value *emitMayBeWritten(llvm::IRBuilderBase &B, llvm::Value *Pointer);

private:
  // A pointer parameter, or the pointer at an offset in a by-value one.
  using Source = std::pair<llvm::Argument *, int64_t>;

  static std::optional<Source> sourceOf(const llvm::Value &Object);
  void addWrite(llvm::Value *Pointer);
  llvm::Value *emitAddressOf(Source S);
  llvm::Value *emitIsWritten(Source S);

  llvm::IRBuilder<> AtStart;
  llvm::SmallSetVector<Source, 4> Written;
  bool WritesAnywhere = false;
  llvm::DenseMap<Source, llvm::Value *> Tests;
};

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_INPUTS_H
