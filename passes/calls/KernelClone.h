// Recognizes a kernel's direct copy, which direct/DirectCopy.h makes, and reads
// the abi::DirectArguments that the host passes as its last parameter.

#ifndef CUDASAN_PASSES_CALLS_KERNELCLONE_H
#define CUDASAN_PASSES_CALLS_KERNELCLONE_H

#include "llvm/IR/IRBuilder.h"

namespace cudasan {

bool isDirectCopy(const llvm::Function &F);

// The symbol of F, or of the kernel that F is a direct copy of.
llvm::StringRef sourceSymbolOf(const llvm::Function &F);

// B must insert into a direct copy.
llvm::Value *emitGivenWord(llvm::IRBuilderBase &B, size_t Offset);
llvm::Value *emitGivenContext(llvm::IRBuilderBase &B);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_KERNELCLONE_H
