#include "driver/runs/Commands.h"

#include "driver/runs/Environment.h"
#include "driver/runs/Formats.h"
#include "driver/runs/Jit.h"
#include "driver/runs/OutputFile.h"
#include "driver/runs/RunDirectory.h"
#include "driver/runs/SavedRun.h"
#include "driver/runs/Settings.h"
#include "driver/support/Workspace.h"
#include "runtime/common/RunDirectory.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdlib>
#include <unistd.h>

using namespace llvm;

namespace cudasan::driver {

namespace {

/// The steps that both commands share.
class Judge {
public:
  explicit Judge(const Settings &S) : S(S) {}

  /// Checks the inputs and outputs, so that a bad path fails before a long run
  /// and not after it. The baseline is read here, so the run may be saved over
  /// it.
  Error prepare();
  Expected<Results> read(ArrayRef<std::string> Paths);
  /// Prints the summary, writes the files and returns the exit status. For
  /// \p Stream, see writeSummary().
  Expected<int> conclude(const Results &R, raw_ostream &Out,
                         StringRef Stream = "");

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
    // Any other error already gives the cause.
    if (R.Errors.empty())
      R.Errors.insert(R.Processes.empty()
                          ? "no checked kernel ran, and no launch was seen; if "
                            "the program has kernels, "
                            "build with cudasan-nvcc or -fsanitize=cuda-address"
                          : "no checked kernel ran");
    return;
  }
  for (const std::string &Tool : S.Tools) {
    const bool IsUninit = Tool == "initcheck";
    if (Tool != "memcheck" && !(IsUninit ? R.RanUninit : R.RanThreads))
      R.Errors.insert(
          "no kernel ran with the checks of '--tool " + Tool +
          "'; build with -fsanitize=cuda-address" +
          (IsUninit ? ", which includes cuda-uninit" : ",cuda-thread"));
  }
}

/// A new bug could hide behind a known one that ends its test.
static void refuseTruncatedTests(Results &R) {
  for (const Finding &F : R.Findings)
    if (!F.IsNew && F.CutShort)
      R.Errors.insert(R.Processes[*F.CutShort] +
                      " was cut short after the known " + F.title() +
                      ", so the rest of it went unchecked");
}

Expected<Results> Judge::read(ArrayRef<std::string> Paths) {
  Expected<Results> R = readSavedRuns(Paths, Sources, Detail::Full);
  if (!R)
    return R;
  R->Errors.insert(R->Losses.begin(), R->Losses.end());
  requireChecks(*R);
  if (std::string Why = R->describeShortfall(S.MinChecked); !Why.empty())
    R->Errors.insert(std::move(Why));
  if (Baseline) {
    R->compareWith(*Baseline);
    refuseTruncatedTests(*R);
    // Records lost from the baseline can only make a known finding look new, so
    // they are a warning.
    for (const std::string &Text : Baseline->Losses)
      R->Warnings["in the baseline, " + Text].add(std::nullopt);
  }
  return R;
}

Expected<int> Judge::conclude(const Results &R, raw_ostream &Out,
                              StringRef Stream) {
  writeSummary(is_contained({S.Sarif, S.JUnit, S.Html}, "-") ? errs() : Out, R,
               Stream);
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

static Expected<int> runWith(const Settings &S, const InstallLayout &Install) {
  Judge J(S);
  if (Error E = J.prepare())
    return E;
  Workspace Work;
  if (Error E = Work.createDirectory())
    return E;
  if (Error E = prepareEnvironment(S, Install, Work))
    return E;
  prepareJit(S.ChecksJit, Install, Work);

  Expected<std::string> Directory =
      S.SaveDir.empty() ? Work.directory() : createSaveDir(S.SaveDir);
  if (!Directory)
    return Directory.takeError();
  RunDirectory Saved(*Directory, S.Operands);
  if (Error E = Saved.start())
    return E;
  setenv("CUDASAN_RUN_DIR", Directory->c_str(), /*replace=*/1);
  Expected<int> Status = Work.run(S.Operands, Workspace::Job::Foreground);
  if (!Status)
    return Status;
  Expected<Words> Files =
      Saved.finish(*Status, Work.wasSignalled(), readJitProblems(Work));
  Expected<Results> R = Files ? J.read(*Files) : Files.takeError();
  if (!R)
    return R.takeError();

  const bool HasFailed = *Status && S.ChecksExitCode;
  if (HasFailed) {
    const std::string Ending = describeEnding(join(S.Operands, " "), *Status);
    R->Warnings.erase(Ending);
    R->Errors.insert(Ending);
  }
  Expected<int> Verdict = J.conclude(*R, errs(), identifyStream(STDERR_FILENO));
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

static Expected<int> dispatch(Subcommand Which, const InstallLayout &Install,
                              ArrayRef<const char *> Arguments) {
  Expected<Settings> S = parseSettings(Which, Arguments);
  if (!S)
    return S.takeError();
  if (S->WantsHelp) {
    printOptions(outs(), Which);
    return EXIT_SUCCESS;
  }
  return Which == Subcommand::Run ? runWith(*S, Install) : reportWith(*S);
}

Expected<int> runCommand(const InstallLayout &Install,
                         ArrayRef<const char *> Arguments) {
  return dispatch(Subcommand::Run, Install, Arguments);
}

Expected<int> reportCommand(const InstallLayout &Install,
                            ArrayRef<const char *> Arguments) {
  return dispatch(Subcommand::Report, Install, Arguments);
}

} // namespace cudasan::driver
