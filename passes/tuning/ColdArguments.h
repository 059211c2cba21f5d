// Shortens the arguments of calls to the slow path.
//
// Those calls are most of what ptxas must compile. A descriptor's address costs
// each of them six instructions, and the kernel two registers.

#ifndef CUDASAN_PASSES_TUNING_COLDARGUMENTS_H
#define CUDASAN_PASSES_TUNING_COLDARGUMENTS_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Drops an argument that is the same constant in all calls. An address that is
// always in one variable is passed as an offset. The runtime must be linked.
void shortenColdArguments(llvm::Module &M);

} // namespace cudasan

#endif // CUDASAN_PASSES_TUNING_COLDARGUMENTS_H
