#include "passes/support/Options.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

cl::opt<std::string> cudasan::RuntimePath(
    "cudasan-runtime",
    cl::desc("Where objects look for libcudasan.so if the loader has none"));

cl::opt<std::string> cudasan::PtxasPath(
    "cudasan-ptxas",
    cl::desc("The ptxas that measures the registers of unsanitized kernels"));

cl::list<std::string>
    cudasan::PtxasArguments("cudasan-ptxas-arg",
                            cl::desc("An argument that the build gives ptxas"));

static cl::list<std::string> SystemDirectories(
    "cudasan-system-dir",
    cl::desc("A directory whose headers are not the user's code"));

cl::opt<bool> cudasan::OptimizeChecks(
    "cudasan-optimize-checks", cl::init(true),
    cl::desc("Merge checks and hoist them out of loops"));

cl::opt<bool> cudasan::MakesDirectCopies(
    "cudasan-direct",
    cl::desc("Give kernels a copy whose arguments the host checks"));

cl::opt<bool> cudasan::ChecksBounds("cudasan-bounds", cl::init(true),
                                    cl::desc("Check each access's address"));

cl::opt<bool> cudasan::ChecksUninit("cudasan-uninit",
                                    cl::desc("Check for uninitialized reads"));

cl::opt<bool> cudasan::RecoversUninit(
    "cudasan-recover-uninit",
    cl::desc("Go on after reporting an uninitialized read"));

cl::opt<bool> cudasan::ChecksRaces("cudasan-race",
                                   cl::desc("Check for data races"));

cl::opt<bool> cudasan::RecoversRaces("cudasan-recover-race",
                                     cl::desc("Go on after reporting a race"));

cl::opt<bool> cudasan::ChecksSync("cudasan-sync",
                                  cl::desc("Check barriers and warp masks"));

cl::list<std::string>
    cudasan::Ignorelists("cudasan-ignorelist",
                         cl::desc("A file of code to leave unchecked"));

cl::opt<std::string> cudasan::ToolPath("cudasan-tool",
                                       cl::desc("The source of a custom tool"));

cl::list<std::string> cudasan::ToolCommand(
    "cudasan-tool-command",
    cl::desc("A word of the command that compiles the tool, for either side"));

cl::opt<bool> cudasan::HasRelocatableCode(
    "cudasan-rdc", cl::desc("Other files may call the device code"));

cl::opt<bool>
    cudasan::Recovers("cudasan-recover",
                      cl::desc("Skip a bad access after reporting it"));

cl::opt<bool>
    cudasan::Sanitizes("cudasan-sanitize", cl::init(true),
                       cl::desc("Check device code and intercept CUDA calls"));

cl::opt<bool> cudasan::SharesCallees(
    "cudasan-shared-callees",
    cl::desc("ptxas compiles a function once, not once for each kernel"));

cl::opt<bool> cudasan::StopsInCallers(
    "cudasan-stop-in-callers",
    cl::desc("Stop for a debugger in the user's frame, not the runtime's"));

cl::opt<bool>
    cudasan::UsesCpuDevice("cudasan-cpu",
                           cl::desc("Compile device code for the host"));

cl::opt<bool> cudasan::RewritesColdCodeOnCpu(
    "cudasan-cold-rewrites",
    cl::desc("Give the CPU device the cold code that a GPU gets, to test it"));

cl::opt<bool>
    cudasan::UsesNvccDialect("cudasan-nvcc-dialect",
                             cl::desc("The source was written for nvcc"));

cl::list<std::string>
    cudasan::CompilationIds("cudasan-cuid",
                            cl::desc("A -cuid that the build gives Clang"));

bool cudasan::isInSystemDirectory(StringRef Path) {
  SmallString<256> Real, Directory;
  if (sys::fs::real_path(Path, Real))
    Real = Path;
  return any_of(SystemDirectories, [&](const std::string &Given) {
    return !sys::fs::real_path(Given, Directory) &&
           Real.starts_with((Directory + "/").str());
  });
}
