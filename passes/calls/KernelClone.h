// A kernel's copies, which the host may launch in its place. Each has one more
// parameter: an abi::DirectArguments or an abi::TraceRequest.

#ifndef CUDASAN_PASSES_CALLS_KERNELCLONE_H
#define CUDASAN_PASSES_CALLS_KERNELCLONE_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace cudasan {

struct Config;

enum class KernelCopyKind : bool { Direct, Traced };

// The last parameter has Size bytes.
bool canCloneKernel(const llvm::Function &Kernel, uint64_t Size,
                    const Config &Cfg);
llvm::Function &cloneKernel(llvm::Function &Kernel, KernelCopyKind Kind,
                            uint64_t Size, const Config &Cfg,
                            llvm::ValueToValueMapTy &Copies);

bool isDirectCopy(const llvm::Function &F);
bool isKernelCopy(const llvm::Function &F);

// The symbol of F, or of the kernel that F is a copy of.
llvm::StringRef sourceSymbolOf(const llvm::Function &F);

// Both read the last parameter. B must insert into a copy, and for the context
// into a direct one.
llvm::Value *emitGivenWord(llvm::IRBuilderBase &B, size_t Offset);
llvm::Value *emitGivenContext(llvm::IRBuilderBase &B);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_KERNELCLONE_H
