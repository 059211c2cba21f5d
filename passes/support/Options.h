// The plugin's options. The driver sets them with -mllvm.

#ifndef CUDASAN_PASSES_SUPPORT_OPTIONS_H
#define CUDASAN_PASSES_SUPPORT_OPTIONS_H

#include "llvm/Support/CommandLine.h"

namespace cudasan {

extern llvm::cl::opt<std::string> RuntimePath;
extern llvm::cl::opt<std::string> PtxasPath;
extern llvm::cl::list<std::string> PtxasArguments;
extern llvm::cl::opt<bool> OptimizeChecks;
extern llvm::cl::opt<bool> MakesDirectCopies;
extern llvm::cl::opt<bool> ChecksBounds;
extern llvm::cl::opt<bool> ChecksUninit;
extern llvm::cl::opt<bool> Recovers;
extern llvm::cl::opt<bool> RecoversUninit;
extern llvm::cl::opt<bool> ChecksRaces;
extern llvm::cl::opt<bool> RecoversRaces;
extern llvm::cl::opt<bool> ChecksSync;
extern llvm::cl::opt<bool> HasRelocatableCode;
extern llvm::cl::opt<bool> SharesCallees;
extern llvm::cl::opt<bool> Sanitizes;
extern llvm::cl::opt<bool> StopsInCallers;
extern llvm::cl::opt<bool> UsesCpuDevice;
extern llvm::cl::opt<bool> RewritesColdCodeOnCpu;
extern llvm::cl::opt<bool> UsesNvccDialect;
extern llvm::cl::list<std::string> CompilationIds;
extern llvm::cl::list<std::string> Ignorelists;
extern llvm::cl::opt<std::string> ToolPath;
extern llvm::cl::list<std::string> ToolCommand;

inline bool checksThreads() { return ChecksRaces || ChecksSync; }

// Whether the file at Path is not the user's code.
bool isInSystemDirectory(llvm::StringRef Path);

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_OPTIONS_H
