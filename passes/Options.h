// The plugin's options. The driver sets them with -mllvm.

#ifndef CUDASAN_PASSES_OPTIONS_H
#define CUDASAN_PASSES_OPTIONS_H

#include "llvm/Support/CommandLine.h"

namespace cudasan {

extern llvm::cl::opt<std::string> RuntimePath;
extern llvm::cl::opt<std::string> PtxasPath;
extern llvm::cl::list<std::string> PtxasArguments;
extern llvm::cl::list<std::string> SystemDirectories;
extern llvm::cl::opt<bool> OptimizeChecks;

} // namespace cudasan

#endif // CUDASAN_PASSES_OPTIONS_H
