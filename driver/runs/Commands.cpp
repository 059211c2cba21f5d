#include "driver/runs/Commands.h"

#include "driver/Workspace.h"
#include "driver/runs/Environment.h"
#include "driver/runs/Formats.h"
#include "driver/runs/OutputFile.h"
#include "driver/runs/SavedRun.h"
#include "driver/runs/Settings.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdlib>

using namespace llvm;

namespace cudasan::driver {

namespace {

/// The steps that both commands share.
class Judge {
public:
  explicit Judge(const Settings &S) : S(S) {}

  /// Does what can fail before a night is spent on the run. The baseline is
  /// read here, so the run may be saved over it.
  Error prepare();
  Expected<Results> read(ArrayRef<std::string> Paths);
  /// Prints the summary, writes the files and returns the exit status.
  Expected<int> conclude(const Results &R, raw_ostream &Out);

private:
  void requireChecks(Results &R) const;

  const Settings &S;
  SourceTree Sources;
  std::optional<Results> Baseline;
};

} // namespace

Error Judge::prepare() {
  if (Error E = SourceTree::open(S.SourceRoot).moveInto(Sources))
    return E;
  if (!S.Baselines.empty())
    if (Error E = readSavedRuns(S.Baselines, Sources, Detail::Identity)
                      .moveInto(Baseline))
      return E;
  for (const std::string &Path : {S.Sarif, S.JUnit, S.Html})
    if (!Path.empty())
      if (Error E = prepareOutput(Path))
        return E;
  return Error::success();
}

void Judge::requireChecks(Results &R) const {
  if (!R.RanChecked) {
    // A fatal record already gives the cause.
    if (R.Errors.empty())
      ++R.Errors[R.Processes.empty()
                     ? "no checked kernel ran, nor any sanitized program; "
                       "build with cudasan-nvcc or -fsanitize=cuda-address"
                     : "no checked kernel ran"];
    return;
  }
  for (const std::string &Tool : S.Tools) {
    const bool IsUninit = Tool == "initcheck";
    if (Tool != "memcheck" && !(IsUninit ? R.RanUninit : R.RanThreads))
      ++R.Errors["no kernel ran with the checks of '--tool " + Tool +
                 "'; build with -fsanitize=cuda-address" +
                 (IsUninit ? ", which includes cuda-uninit" : ",cuda-thread")];
  }
}

Expected<Results> Judge::read(ArrayRef<std::string> Paths) {
  Expected<Results> R = readSavedRuns(Paths, Sources, Detail::Full);
  if (!R)
    return R;
  requireChecks(*R);
  if (Baseline) {
    R->compareWith(*Baseline);
    for (const std::string &Text : Baseline->Truncations)
      R->Truncations.push_back("in the baseline, " + Text);
  }
  return R;
}

Expected<int> Judge::conclude(const Results &R, raw_ostream &Out) {
  writeSummary(is_contained({S.Sarif, S.JUnit, S.Html}, "-") ? errs() : Out, R);
  Out.flush();
  const auto Write = [](const std::string &Path, auto Format) {
    return Path.empty() ? Error::success() : writeAtomically(Path, Format);
  };
  if (Error E = Write(S.Sarif, [&](auto &To) { writeSarif(To, R, Sources); }))
    return E;
  if (Error E = Write(S.JUnit, [&](auto &To) { writeJUnit(To, R); }))
    return E;
  if (Error E = Write(S.Html, [&](auto &To) { writeHtml(To, R, Sources); }))
    return E;
  if (const int Code = S.ErrorExitCode.value_or(EXIT_FAILURE);
      Code && R.countNew())
    return Code;
  return R.Errors.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

/// Returns the command's status, and leaves its records in \p Directory.
static Expected<int> runCommand(const Settings &S, Workspace &Space,
                                std::string &Directory) {
  if (S.SaveDir.empty()) {
    if (Error E = Space.createDirectory())
      return E;
    Directory = Space.directory();
  } else if (Error E = prepareSaveDir(S.SaveDir).moveInto(Directory)) {
    return E;
  }
  setenv("CUDASAN_RUN_DIR", Directory.c_str(), /*replace=*/1);
  // A run that is killed must not pass for clean.
  const std::string Progress = progressFileIn(Directory);
  if (Error E = saveProgress(Progress, S.Operands, std::nullopt, false))
    return E;
  Expected<int> Status = Space.run(S.Operands, Workspace::Job::Foreground);
  if (Status)
    if (Error E =
            saveProgress(Progress, S.Operands, *Status, !Space.wasSignalled()))
      return E;
  return Status;
}

static Expected<int> runWith(const Settings &S, const Layout &Parts) {
  Judge J(S);
  if (Error E = J.prepare())
    return E;
  if (Error E = prepareEnvironment(S, Parts))
    return E;

  Workspace Space;
  std::string Directory;
  Expected<int> Status = runCommand(S, Space, Directory);
  if (!Status)
    return Status;
  // Not the whole directory, which may hold the user's other runs.
  Expected<Words> Files = listProcessFiles(Directory);
  Expected<Results> R = Files ? J.read(*Files) : Files.takeError();
  if (!R)
    return R.takeError();

  const bool HasFailed = *Status && S.ChecksExitCode;
  if (HasFailed)
    R->Errors.insert(
        R->Warnings.extract(describeEnding(join(S.Operands, " "), *Status)));
  Expected<int> Verdict = J.conclude(*R, errs());
  const bool FindingsDecide = R->countNew() && S.ErrorExitCode != 0;
  if (Verdict && HasFailed && !FindingsDecide)
    return Status;
  return Verdict;
}

static Expected<int> reportWith(const Settings &S) {
  Judge J(S);
  if (Error E = J.prepare())
    return E;
  Expected<Results> R = J.read(S.Operands);
  return R ? J.conclude(*R, outs()) : R.takeError();
}

static Expected<int> dispatch(Subcommand Which, const Layout &Parts,
                              ArrayRef<const char *> Arguments) {
  Expected<Settings> S = parseSettings(Which, Arguments);
  if (!S)
    return S.takeError();
  if (S->WantsHelp) {
    printOptions(outs(), Which);
    return EXIT_SUCCESS;
  }
  return Which == Subcommand::Run ? runWith(*S, Parts) : reportWith(*S);
}

Expected<int> runAndJudge(const Layout &Parts,
                          ArrayRef<const char *> Arguments) {
  return dispatch(Subcommand::Run, Parts, Arguments);
}

Expected<int> mergeAndJudge(const Layout &Parts,
                            ArrayRef<const char *> Arguments) {
  return dispatch(Subcommand::Report, Parts, Arguments);
}

} // namespace cudasan::driver
