// Checks make frames larger. ptxas sizes the stack for that, unless recursion
// or a function pointer hides the depth; then the runtime has to raise the
// limit.

#ifndef CUDASAN_PASSES_CALLS_STACKDEPTH_H
#define CUDASAN_PASSES_CALLS_STACKDEPTH_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Module.h"

namespace cudasan {

// Defines a variable whose presence tells the host runtime something about M.
void defineModuleMark(llvm::Module &M, llvm::StringRef Name);

// The functions that may call themselves, through a pointer too.
llvm::SmallPtrSet<const llvm::Function *, 4> findRecursive(llvm::Module &M);

// Defines abi::UnboundedStackName if the depth of M's calls is unknown, and
// abi::RecursesName if it has no limit.
void markUnboundedStack(llvm::Module &M);

// The same, with a value for the host to read.
void defineForHost(llvm::Module &M, const llvm::Twine &Name,
                   llvm::Constant *Value);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_STACKDEPTH_H
