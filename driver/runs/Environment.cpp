// Paths are made absolute, because test runners change directory.

#include "driver/runs/Environment.h"

#include "driver/runs/OutputFile.h"
#include "driver/support/Diagnostics.h"
#include "runtime/common/PathPattern.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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

/// The loader splits LD_PRELOAD at these, and has no way to escape them.
constexpr StringLiteral PreloadSeparators = " :";

/// A path to \p Library that LD_PRELOAD can hold: its own, or a link's.
static Expected<std::string> preloadablePath(const std::string &Library,
                                             const Workspace &Work) {
  if (Error E = requireInstalled(Library))
    return E;
  if (Library.find_first_of(PreloadSeparators) == std::string::npos)
    return Library;
  std::string Link = Work.pathOf(sys::path::filename(Library));
  if (Link.find_first_of(PreloadSeparators) != std::string::npos)
    return createStringError("LD_PRELOAD cannot hold " + quote(Library) +
                             " or a link to it in TMPDIR; set TMPDIR to a path "
                             "with no space or colon");
  if (const std::error_code EC = sys::fs::create_link(Library, Link))
    return createStringError("cannot write " + quote(Link) + ": " +
                             EC.message());
  return Link;
}

/// Puts \p Library after the user's libraries, in place of the copy that an
/// outer run added.
static void preload(StringRef Library) {
  SmallVector<StringRef> Libraries;
  SplitString(std::getenv("LD_PRELOAD"), Libraries, PreloadSeparators);
  erase_if(Libraries, [Library](StringRef Other) {
    return sys::path::filename(Other) == sys::path::filename(Library);
  });
  Libraries.push_back(Library);
  setenv("LD_PRELOAD", join(Libraries, ":").c_str(), /*replace=*/1);
}

/// A program with ASan's shared runtime refuses to start if another library is
/// loaded before that runtime.
static void letAsanStart() {
  constexpr StringLiteral Option = "verify_asan_link_order=0";
  const StringRef Own = std::getenv("ASAN_OPTIONS");
  if (!Own.starts_with(Option))
    setenv("ASAN_OPTIONS",
           (Option + (Own.empty() ? "" : ":") + Own).str().c_str(),
           /*replace=*/1);
}

Error prepareEnvironment(const Settings &S, const InstallLayout &Install,
                         const Workspace &Work) {
  if (!S.Suppressions.empty() && access(S.Suppressions.c_str(), R_OK) != 0)
    return createStringError("cannot read " + quote(S.Suppressions) + ": " +
                             errnoAsErrorCode().message());
  Expected<std::string> Options = runtimeOptions(S);
  if (!Options)
    return Options.takeError();
  if (!Options->empty())
    setenv("CUDASAN_OPTIONS", Options->c_str(), /*replace=*/1);
  Expected<std::string> Library = preloadablePath(Install.Preload, Work);
  if (!Library)
    return Library.takeError();
  preload(*Library);
  letAsanStart();
  setenv("NVTX_INJECTION64_PATH", Install.Runtime.c_str(), /*replace=*/0);
  if (!S.LogFile.empty())
    startLog(absolutePath(S.LogFile));
  return Error::success();
}

} // namespace cudasan::driver
