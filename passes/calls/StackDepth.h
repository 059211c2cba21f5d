// Checks make frames larger. ptxas sizes the stack for that, unless recursion
// or a function pointer hides the depth; then the runtime has to raise the
// limit.

#ifndef CUDASAN_PASSES_CALLS_STACKDEPTH_H
#define CUDASAN_PASSES_CALLS_STACKDEPTH_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Defines abi::UnboundedStackName if the depth of M's calls is unknown, and
// abi::RecursesName if recursion leaves that depth with no limit.
void markUnboundedStack(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_CALLS_STACKDEPTH_H
