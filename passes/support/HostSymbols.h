// Device variables through which a module tells the host runtime about itself.

#ifndef CUDASAN_PASSES_SUPPORT_HOSTSYMBOLS_H
#define CUDASAN_PASSES_SUPPORT_HOSTSYMBOLS_H

#include "llvm/IR/Module.h"

namespace cudasan {

// Defines a variable whose value the host reads.
void defineForHost(llvm::Module &M, const llvm::Twine &Name,
                   llvm::Constant *Value);

// Defines a variable whose mere presence the host tests.
void defineModuleMark(llvm::Module &M, llvm::StringRef Name);

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_HOSTSYMBOLS_H
