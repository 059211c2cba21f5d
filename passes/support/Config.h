// What a compile asks of the passes. It is filled once from the command
// line (see main/CommandLine.cpp), and every step that needs it takes it as a
// parameter.

#ifndef CUDASAN_PASSES_SUPPORT_CONFIG_H
#define CUDASAN_PASSES_SUPPORT_CONFIG_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace cudasan {

struct Config {
  // False if the plugin runs only for the CPU device or for nvcc's dialect.
  bool Sanitizes = true;

  bool ChecksBounds = true;
  bool ChecksUninit = false;
  bool ChecksRaces = false;
  bool ChecksSync = false;
  bool ChecksStreams = false;
  bool RecoversBounds = false;
  bool RecoversUninit = false;
  bool RecoversRaces = false;
  bool RecoversStreams = false;

  bool OptimizeChecks = true;
  bool MakesDirectCopies = false;
  bool StopsInCallers = false;
  bool DropsLines = false;

  bool HasRelocatableCode = false;
  bool SharesCallees = false;
  bool UsesNvccDialect = false;
  unsigned CudaMajor = 13;
  bool UsesCpuDevice = false;
  bool RewritesColdCodeOnCpu = false;

  std::string RuntimePath;
  std::vector<std::string> SystemDirectories;
  std::vector<std::string> Ignorelists;
  std::vector<std::string> CompilationIds;

  // For the plain build (see tuning/PlainBuild.h). With neither both tools
  // nor a log, kernels get no register cap.
  std::string ClangPath;
  std::vector<std::string> LlvmArguments;
  std::string PtxasPath;
  std::vector<std::string> PtxasArguments;
  // What `ptxas -v` printed for a lifted module's PTX, which is its plain
  // build.
  std::string PlainLogPath;

  // If the path is empty, there is no custom tool.
  std::string ToolPath;
  std::vector<std::string> ToolCommand;

  // See Debug.h.
  bool PrintsStatistics = false;
  std::vector<std::string> DebugTopics;

  bool checksThreads() const { return ChecksRaces || ChecksSync; }
  // Whether ptxas makes an object for a device link.
  bool assemblesObject() const;
  // Whether the file at Path is the toolkit's or the system's, not the user's.
  bool isInSystemDirectory(llvm::StringRef Path) const;
  bool debugs(llvm::StringRef Topic) const;
};

} // namespace cudasan

#endif // CUDASAN_PASSES_SUPPORT_CONFIG_H
