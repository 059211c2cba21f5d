#include "passes/main/CommandLine.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace cudasan;

namespace {

// An option that is parsed straight into a field. A list's may be repeated.
template <class Field> struct OptionFor {
  using Type = cl::opt<Field, /*ExternalStorage=*/true>;
};
template <> struct OptionFor<std::vector<std::string>> {
  using Type = cl::list<std::string, std::vector<std::string>>;
};

} // namespace

// The defaults are in Config.h.
static Config CommandLine;

#define OPTION(Field, Name, Help)                                              \
  static OptionFor<decltype(Config::Field)>::Type Field##Option(               \
      "cudasan-" Name, cl::location(CommandLine.Field), cl::desc(Help))

OPTION(Sanitizes, "sanitize", "Check device code and intercept CUDA calls");
OPTION(ChecksBounds, "bounds", "Check each access's address");
OPTION(ChecksUninit, "uninit", "Check for uninitialized reads");
OPTION(ChecksRaces, "race", "Check for data races");
OPTION(ChecksSync, "sync", "Check barriers and warp masks");
OPTION(ChecksStreams, "stream", "Check for races between streams");
OPTION(RecoversBounds, "recover", "Skip a bad access after reporting it");
OPTION(RecoversUninit, "recover-uninit",
       "Go on after reporting an uninitialized read");
OPTION(RecoversRaces, "recover-race", "Go on after reporting a race");
OPTION(RecoversStreams, "recover-stream",
       "Go on after reporting a race between streams");
OPTION(OptimizeChecks, "optimize-checks",
       "Merge checks and hoist them out of loops");
OPTION(MakesDirectCopies, "direct",
       "Give kernels a copy whose arguments the host checks");
OPTION(StopsInCallers, "stop-in-callers",
       "Stop for a debugger in the user's frame, not the runtime's");
OPTION(DropsLines, "drop-lines",
       "Only the checks need the device's source lines");
OPTION(HasRelocatableCode, "rdc", "Other files may call the device code");
OPTION(SharesCallees, "shared-callees",
       "ptxas compiles a function once, not once for each kernel");
OPTION(UsesNvccDialect, "nvcc-dialect", "The source was written for nvcc");
OPTION(CudaMajor, "cuda-major", "The major version of the toolkit");
OPTION(UsesCpuDevice, "cpu", "Compile device code for the host");
OPTION(RewritesColdCodeOnCpu, "cold-rewrites",
       "Give the CPU device the cold code that a GPU gets, to test it");
OPTION(RuntimePath, "runtime",
       "Where objects look for libcudasan.so if the loader has none");
OPTION(SystemDirectories, "system-dir",
       "A directory whose headers are not the user's code");
OPTION(Ignorelists, "ignorelist", "A file of code to leave unchecked");
OPTION(CompilationIds, "cuid", "A -cuid that the build gives Clang");
OPTION(ClangPath, "clang", "The Clang that optimizes unsanitized kernels");
OPTION(LlvmArguments, "llvm-arg",
       "An -mllvm option that a build without checks would have");
OPTION(PtxasPath, "ptxas",
       "The ptxas that measures the registers of unsanitized kernels");
OPTION(PtxasArguments, "ptxas-arg", "An argument that the build gives ptxas");
OPTION(PlainLogPath, "plain-log",
       "What ptxas -v printed for the PTX that is lifted");
OPTION(ToolPath, "tool", "The source of a custom tool");
OPTION(ToolCommand, "tool-command",
       "A word of the command that compiles the tool, for either side");
OPTION(PrintsStatistics, "stats", "Print the passes' statistics");
OPTION(
    DebugTopics, "debug",
    "Print the decisions of bounds, uninit, trust, thread, direct or tuning");

const Config &cudasan::commandLineConfig() { return CommandLine; }
