// Turns an NVPTX module with no inline PTX into host code for the CPU device
// (see runtime/abi/Cpu.h), and declares the steps of that.
//
// Pointers keep their address spaces, which the host's back end ignores.

#ifndef CUDASAN_PASSES_CPU_RETARGET_H
#define CUDASAN_PASSES_CPU_RETARGET_H

#include "passes/support/Config.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

namespace cudasan {

// Afterwards no name in M means anything to Host's code. If IsRelocatable, the
// names link with other objects' device code.
void retarget(llvm::Module &M, const llvm::Module &Host, bool IsRelocatable,
              const Config &Cfg);

// SharedMemory.cpp

struct SharedLayout {
  // Receives the module's offset in the window.
  llvm::GlobalVariable *Offset = nullptr;
  uint64_t Size = 0;
  llvm::DenseMap<const llvm::Function *, uint32_t> KernelSizes;
};

// Moves shared variables into the window, and makes the integer value of a
// shared pointer its offset there.
SharedLayout lowerSharedMemory(llvm::Module &M, bool IsRelocatable);

// Arithmetic.cpp

// Spells out the GPU's result wherever the host's would differ or trap.
void matchGpuArithmetic(llvm::Module &M);

// Defines what the back end calls for bfloat, which libgcc lacks before 13.
void defineBfloatRoutines(llvm::Module &M);

// LowerCalls.cpp

// Sends intrinsics to Library, whose functions are only declared, and system
// calls to the CPU device. Lets other threads run wherever one may be spinning.
void lowerCalls(llvm::Module &M, const llvm::Module &Library,
                const Config &Cfg);

// ModuleTable.cpp

// Defines the abi::CpuModule, and returns the kernels' entry points.
llvm::SmallVector<llvm::Function *>
defineModuleTable(llvm::Module &M,
                  llvm::ArrayRef<llvm::GlobalVariable *> Variables,
                  const SharedLayout &Shared, const Config &Cfg);

// DebugInfo.cpp

// A thread-local pointer that a debugger follows to find Variable, or null if
// Variable has no debug information.
llvm::GlobalVariable *createDebugPointer(llvm::GlobalVariable &Variable);

// Removes what only cuda-gdb understands, and describes threadIdx and the like.
void adaptDebugInfo(llvm::Module &M, llvm::ArrayRef<llvm::Function *> Entries);

// Helpers for the steps.

// A list that stays valid while its instructions are replaced.
template <class T> llvm::SmallVector<T *, 0> collect(llvm::Module &M) {
  llvm::SmallVector<T *, 0> Found;
  for (llvm::Function &F : M)
    for (llvm::Instruction &I : instructions(F))
      if (auto *Match = llvm::dyn_cast<T>(&I))
        Found.push_back(Match);
  return Found;
}

// With may be null if Old has no uses.
void replace(llvm::Instruction &Old, llvm::Value *With);

llvm::CallInst *callLibrary(llvm::IRBuilderBase &B, llvm::StringRef Name,
                            llvm::Type *Result,
                            llvm::ArrayRef<llvm::Value *> Arguments);

// The address of the running thread's abi::CpuThread.
llvm::Value *emitThreadAddress(llvm::IRBuilderBase &B);

// A terminated string with an address of its own.
llvm::Constant *createText(llvm::Module &M, llvm::StringRef Text);

} // namespace cudasan

#endif // CUDASAN_PASSES_CPU_RETARGET_H
