// The runtime code that goes into every module. The plugin holds it, so the two
// cannot be of different versions.

#ifndef CUDASAN_PASSES_SUPPORT_EMBEDDEDBITCODE_H
#define CUDASAN_PASSES_SUPPORT_EMBEDDEDBITCODE_H

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"

namespace cudasan {

llvm::StringRef deviceRuntimeBitcode();
llvm::StringRef threadRuntimeBitcode();
llvm::StringRef hostShimBitcode();
llvm::StringRef intrinsicsBitcode();

// Links Bitcode into M on M's terms, and returns the names that it defines.
llvm::StringSet<> linkBitcode(llvm::Module &M, llvm::StringRef Bitcode);
llvm::StringSet<> linkModule(llvm::Module &M,
                             std::unique_ptr<llvm::Module> Runtime);

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_EMBEDDEDBITCODE_H
