// Calls the runtime of runtime/abi/Threads.h around one instruction.

#ifndef CUDASAN_PASSES_THREAD_HOOKS_H
#define CUDASAN_PASSES_THREAD_HOOKS_H

#include "passes/calls/Frames.h"
#include "passes/support/Config.h"
#include "passes/thread/Inputs.h"

namespace cudasan::thread {

bool needsHooks(const llvm::Instruction &I, const Config &Cfg);

struct HookEmitter {
  llvm::Value *State;
  const FunctionFrame &Frame;
  DescriptorTable &Descriptors;
  const Config &Cfg;
  // Null unless the function is a kernel.
  std::unique_ptr<KernelInputs> Inputs = nullptr;
  // Where a stored value is put for the runtime to read.
  llvm::AllocaInst *Stored = nullptr;

  void emitAround(llvm::Instruction &I);
  // Calls the runtime, with State before the given arguments.
  llvm::CallInst *call(llvm::IRBuilderBase &B, llvm::StringRef Name,
                       llvm::ArrayRef<llvm::Value *> Arguments = {},
                       llvm::Type *Result = nullptr) const;
};

} // namespace cudasan::thread

#endif // CUDASAN_PASSES_THREAD_HOOKS_H
