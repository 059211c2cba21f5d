#include "driver/runs/Jit.h"

#include "driver/ptxas/Cache.h"
#include "driver/ptxas/CommandLine.h"
#include "driver/runs/Text.h"
#include "driver/support/Files.h"
#include "runtime/common/Jit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <cstdlib>

using namespace llvm;

namespace cudasan::driver {

constexpr const char *TritonAssemblers[] = {"TRITON_PTXAS_PATH",
                                            "TRITON_PTXAS_BLACKWELL_PATH"};

/// With a plain run's cache, a framework would compile nothing, and so nothing
/// would be checked. Triton's and Inductor's caches also get checked code.
constexpr std::pair<const char *, const char *> FrameworkCaches[] = {
    {"TRITON_CACHE_DIR", "triton"},
    {"TORCHINDUCTOR_CACHE_DIR", "inductor"},
    {"PYTORCH_KERNEL_CACHE_PATH", "jiterator"},
    {"CUPY_CACHE_DIR", "cupy"},
    {"NUMBA_CACHE_DIR", "numba"}};

/// No directory keeps these apart from plain runs.
constexpr const char *RemoteCaches[] = {"TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE",
                                        "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE"};

static std::string jitLogPath(const Workspace &Work) {
  return Work.pathOf("jit-log");
}

/// Takes back what an outer run has set.
static void stopCheckingJit() {
  if (!std::getenv(jit::AssemblerVariable))
    return;
  for (const char *Variable :
       {jit::AssemblerVariable, jit::DirectoryVariable, jit::LogVariable,
        jit::RecoversVariable, jit::StreamsVariable})
    unsetenv(Variable);
  for (const char *Variable : TritonAssemblers)
    unsetenv(Variable);
  for (const auto &[Variable, Name] : FrameworkCaches)
    unsetenv(Variable);
}

void prepareJit(bool IsWanted, const InstallLayout &Install,
                const Workspace &Work) {
  stopCheckingJit();
  if (!IsWanted)
    return;
  // The flags may be for another wrapper. If any kernel is compiled at run
  // time, cudasan-ptxas says what is wrong with them, or with the toolkit.
  const std::optional<ptxas::CommandLine> Flags = expectedToOptional(
      ptxas::parseCommandLine({}, std::getenv("CUDASAN_FLAGS")));
  const std::optional<Toolkit> Cuda =
      expectedToOptional(findToolkit(std::nullopt));
  const std::string Cache = ptxas::findCacheDirectory();
  const std::string Directory =
      Cache.empty() || !Flags || !Cuda
          ? Work.pathOf("jit")
          : Cache + "/" + ptxas::digestSetUp(Install, &*Cuda, Flags->Checks);

  const auto Set = [](const char *Variable, const std::string &Value) {
    setenv(Variable, Value.c_str(), /*replace=*/1);
  };
  Set(jit::AssemblerVariable, Install.Ptxas);
  Set(jit::DirectoryVariable, Directory + "/modules");
  Set(jit::LogVariable, jitLogPath(Work));
  if (Flags && Flags->Checks.recovers())
    Set(jit::RecoversVariable, "1");
  if (Flags && Flags->Checks.Streams != CheckMode::Off)
    Set(jit::StreamsVariable, "1");
  for (const char *Variable : TritonAssemblers)
    Set(Variable, Install.Ptxas);
  // PyTorch's jiterator makes its own directory, but no parents. If this fails,
  // each framework says so.
  std::ignore = sys::fs::create_directories(Directory);
  for (const auto &[Variable, Name] : FrameworkCaches)
    Set(Variable, Directory + "/" + Name);
  for (const char *Variable : RemoteCaches)
    Set(Variable, "0");
}

Words readJitProblems(const Workspace &Work) {
  const std::string Log = contentsOf(jitLogPath(Work));
  Words Problems;
  for (const StringRef Line : split(Log, '\n'))
    if (!Line.empty())
      Problems.push_back("code that was compiled at run time has no checks: " +
                         printable(Line));
  return Problems;
}

} // namespace cudasan::driver
