// Paths are made absolute, because test runners change directory.

#include "driver/runs/Environment.h"

#include "driver/runs/OutputFile.h"
#include "driver/support/Diagnostics.h"
#include "runtime/common/PathPattern.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <cstdlib>
#include <unistd.h>

using namespace llvm;

namespace cudasan::driver {

static std::string absolutePath(StringRef Path) {
  SmallString<0> Absolute(Path);
  consumeError(errorCodeToError(sys::fs::make_absolute(Absolute)));
  return std::string(Absolute);
}

/// Lets each rank of `mpirun cudasan run` have a directory of its own.
static std::string expandPattern(StringRef Pattern) {
  return expandPathPattern(Pattern, getpid()).Path;
}

Expected<std::string> createSaveDir(StringRef Pattern) {
  std::string Directory = absolutePath(expandPattern(Pattern));
  if (Error E = prepareOutput(Directory + "/run.jsonl"))
    return E;
  return Directory;
}

/// The runtime will expand \p Pattern, but must not expand the directory.
static std::string absolutePattern(StringRef Pattern) {
  if (StringRef(expandPattern(Pattern)).starts_with("/"))
    return Pattern.str();
  const std::string Here = absolutePath("");
  return join(split(StringRef(Here).rtrim('/'), '%'), "%%") + "/" +
         Pattern.str();
}

/// Creates an empty log, because the runtime appends to it, and scripts expect
/// it to exist after a clean run.
static void startLog(const std::string &Path) {
  if (StringRef(Path).contains('%'))
    return;
  // On failure, the runtime says why and prints to standard error.
  consumeError(writeAtomically(Path, [](raw_ostream &) {}));
}

static Expected<std::string> runtimeOptions(const Settings &S) {
  Words Options;
  // Otherwise a known finding would fail its test, or hide the rest of it.
  if (!S.Baselines.empty())
    Options.emplace_back("exitcode=0:continue_on_error=1");
  else if (S.ErrorExitCode)
    Options.push_back("exitcode=" + itostr(*S.ErrorExitCode));
  if (const StringRef Own = std::getenv("CUDASAN_OPTIONS"); !Own.empty())
    Options.emplace_back(Own);
  append_range(Options, S.RuntimeOptions);

  const std::pair<StringRef, std::string> Texts[] = {
      {"suppressions",
       S.Suppressions.empty() ? "" : absolutePath(S.Suppressions)},
      {"log_path", S.LogFile.empty() ? "" : absolutePattern(S.LogFile)},
      {"kernel_name", join(S.Kernels, "|")},
      {"kernel_name_exclude", join(S.ExcludedKernels, "|")}};
  for (const auto &[Name, Text] : Texts) {
    const StringRef Mark = StringRef(Text).contains('"') ? "'" : "\"";
    if (StringRef(Text).contains(Mark))
      return createStringError("CUDASAN_OPTIONS cannot hold " + quote(Text) +
                               ", which has both kinds of quotation mark");
    if (!Text.empty())
      Options.push_back((Name + "=" + Mark + Text + Mark).str());
  }
  if (!S.LogFile.empty())
    Options.emplace_back("log_pid=0");
  return join(Options, ":");
}

Error prepareEnvironment(const Settings &S, const InstallLayout &Install) {
  if (!S.Suppressions.empty() && access(S.Suppressions.c_str(), R_OK) != 0)
    return createStringError("cannot read " + quote(S.Suppressions) + ": " +
                             errnoAsErrorCode().message());
  Expected<std::string> Options = runtimeOptions(S);
  if (!Options)
    return Options.takeError();
  if (!Options->empty())
    setenv("CUDASAN_OPTIONS", Options->c_str(), /*replace=*/1);
  // With its cache off, PyTorch makes each tensor an allocation of its own.
  setenv("PYTORCH_NO_CUDA_MEMORY_CACHING", "1", /*replace=*/0);
  setenv("NVTX_INJECTION64_PATH", Install.Runtime.c_str(), /*replace=*/0);
  if (!S.LogFile.empty())
    startLog(absolutePath(S.LogFile));
  return Error::success();
}

} // namespace cudasan::driver
