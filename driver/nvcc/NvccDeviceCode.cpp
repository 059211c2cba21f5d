#include "driver/nvcc/NvccDeviceCode.h"

#include "driver/ptxas/Checker.h"
#include "driver/ptxas/CommandLine.h"
#include "driver/support/Diagnostics.h"
#include "driver/support/Execute.h"
#include "driver/support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <cstdlib>

using namespace llvm;

namespace cudasan::driver::nvcc {

// The stand-in's directory has a file of options for cudasan-ptxas, and a log.
// The log gets a line for each architecture: empty, or why it has no checks.
constexpr char OptionsName[] = "/options", LogName[] = "/log";

constexpr char StandInVariable[] = "CUDASAN_STAND_IN";
constexpr char ToolkitVariable[] = "CUDASAN_TOOLKIT";
constexpr char RealCiccVariable[] = "CUDASAN_CICC_PATH";

/// Those of the options that nvcc gives ptxas which decide registers and
/// warnings.
static Words ptxasOptionsOf(const Invocation &I) {
  Words Out = I.all(Action::PtxasOption);
  for (const ParsedArgument &A : I.Arguments)
    if (A.Option && A.Option->Long == "maxrregcount")
      Out.push_back("-maxrregcount=" + A.Values.front());
    else if (A.Option && A.Option->Long == "extensible-whole-program")
      Out.emplace_back("-ewp");
    else if (A.Option && A.Option->Long == "disable-warnings")
      Out.emplace_back("-w");
    else if (A.Option && A.Option->Long == "Werror" &&
             is_contained(A.Values, "all-warnings"))
      Out.emplace_back("-Werror");
  if (I.IsRelocatable)
    Out.emplace_back("-c");
  if (I.has(Action::DeviceDebug) && !I.has(Action::DeviceOptimize))
    Out.emplace_back("-g");
  return Out;
}

static Words optionsForChecker(const Invocation &I) {
  Words Options = I.CudasanFlags;
  append_range(Options, ptxasOptionsOf(I));
  return Options;
}

/// The options with which nvcc assembles checked PTX properly.
static Words optionsForPtxas(const Invocation &I) {
  Request Checks = I.Checks;
  Checks.Rdc = I.IsRelocatable;
  Words Out = ptxas::optionsForCheckedCode(Checks, ptxasOptionsOf(I));
  for (std::string &Option : Out)
    Option.insert(0, "-Xptxas=");
  return Out;
}

static Error createLink(const std::string &Target, const std::string &Link) {
  if (const std::error_code EC = sys::fs::create_link(Target, Link);
      EC && EC != std::errc::file_exists)
    return createFileError(Link, EC);
  return Error::success();
}

/// Makes a toolkit that has only nvcc, a profile and the stand-ins. Returns its
/// bin directory. The profile names paths by variables, since it cannot quote.
static Expected<std::string> createStandIn(const Session &S) {
  const std::string Root = S.Work.pathOf("cuda"), Bin = Root + "/bin";
  if (const std::error_code EC = sys::fs::create_directories(Bin))
    return createFileError(Bin, EC);
  const std::string RealRoot = sys::path::parent_path(S.Cuda.BinDir).str();
  for (const auto &[Target, Link] :
       {std::pair(S.Cuda.Nvcc, Bin + "/nvcc"),
        {S.Install.Nvcc, Bin + "/cicc"},
        {S.Install.Nvcc, Bin + "/ptxas"},
        {RealRoot + "/targets", Root + "/targets"}})
    if (Error E = createLink(Target, Link))
      return E;
  const std::string Real = contentsOf(S.Cuda.BinDir + "/nvcc.profile");
  if (Error E = writeFile(
          Bin + "/nvcc.profile",
          join(split(Real, "$(_HERE_)"),
               std::string("$(") + ToolkitVariable + ")/bin") +
              "\n" + RealCiccVariable + " = $(CICC_PATH)\nCICC_PATH = $(" +
              StandInVariable + ")\nPATH += $(" + StandInVariable + "):\n"))
    return E;
  setenv(ToolkitVariable, RealRoot.c_str(), /*replace=*/1);
  setenv(StandInVariable, Bin.c_str(), /*replace=*/1);

  if (Error E = writeResponseFile(Bin + OptionsName,
                                  optionsForChecker(S.CommandLine)))
    return E;
  if (Error E = writeFile(Bin + LogName, ""))
    return E;
  return Bin;
}

static Expected<NvccResult>
runNvccStep(const Session &S, const std::string &Nvcc, const Words &Arguments) {
  Words Command = {Nvcc};
  append_range(Command, Arguments);
  Expected<StepResult> Result = S.runStep(Command);
  if (!Result)
    return Result.takeError();
  return NvccResult{*Result, ""};
}

static Words withOptionsForChecks(const Invocation &I, Words Arguments) {
  // Without lines, reports would have only those of the PTX.
  if (!I.has(Action::DeviceDebug) && !I.has(Action::DeviceLines))
    Arguments.emplace_back("-lineinfo");
  // The same for the host's stacks. A later -g still gives all.
  Arguments.insert(Arguments.begin(), "-Xcompiler=-g1");
  append_range(Arguments, optionsForPtxas(I));
  return Arguments;
}

Expected<NvccResult> compileWithNvcc(const Session &S, Words Arguments) {
  const Invocation &I = S.CommandLine;
  // For <cudasan/cudasan.h>. The quotes keep nvcc from splitting at a comma.
  append_range(Arguments, Words{"-isystem", '"' + S.Install.IncludeDir + '"'});
  // With checks off, the PTX still takes its round trip if the user asks for
  // nvcc, which tells a fault of the lifter from one of the checks.
  if (I.Checks.UsesCpuDevice || (!I.Checks.Sanitizes && !I.asksForNvcc()))
    return runNvccStep(S, S.Cuda.Nvcc, Arguments);
  Expected<std::string> Bin = createStandIn(S);
  if (!Bin)
    return Bin.takeError();
  Expected<NvccResult> Result =
      runNvccStep(S, *Bin + "/nvcc", withOptionsForChecks(I, Arguments));
  if (!Result || S.isDryRun())
    return Result;
  const std::string Log = contentsOf(*Bin + LogName);
  std::string Problem = StringRef(Log).trim().split('\n').first.str();
  if (Log.empty() && Result->ExitCode == 0)
    Problem = "nvcc made no PTX with its own cicc";
  else if (!Log.empty() && Problem.empty() && Result->ExitCode != 0)
    Problem = "nvcc fails on the checked code: " + firstError(Result->Output);
  if (Problem.empty())
    return Result;
  // Whether the source is at fault is for a plain run to say.
  Result = runNvccStep(S, S.Cuda.Nvcc, Arguments);
  if (Result)
    Result->Problem = Problem;
  return Result;
}

bool standsInFor(StringRef Tool, StringRef Argv0) {
  return sys::path::filename(Argv0) == Tool && std::getenv(StandInVariable);
}

Expected<int> runAsPtxas(const Words &Arguments) {
  return ptxas::forward(
      (Twine(std::getenv(ToolkitVariable)) + "/bin/ptxas").str(), Arguments);
}

static std::string valueAfter(const Words &Arguments, StringRef Option) {
  const auto Found = find(Arguments, Option);
  return Arguments.end() - Found < 2 ? "" : Found[1];
}

/// Replaces the PTX at \p Path, and returns why not if it does not. \p Given is
/// for cudasan-ptxas.
static Expected<std::string>
checkInPlace(const InstallLayout &Install, const Toolkit &Cuda, Workspace &Work,
             const std::string &Path, const std::string &Name, Words Given) {
  SmallVector<StringRef, 2> Target;
  const std::string Ptx = contentsOf(Path);
  if (ptxas::hasChecks(Ptx))
    return "";
  if (Regex("[.]target[[:space:]]+(sm_[0-9a-z]+)").match(Ptx, &Target))
    Given.push_back(("-arch=" + Target[1]).str());
  Expected<ptxas::CommandLine> C = ptxas::parseCommandLine(Given);
  if (!C)
    return C.takeError();
  Expected<ptxas::Outcome> Result =
      ptxas::Checker{Install, Cuda, Work, C->Checks, C->Options}.check(Path,
                                                                       Name);
  if (!Result)
    return Result.takeError();
  if (Result->Code.empty())
    return Result->Problem.empty() ? "ptxas refuses its PTX"
                                   : Result->Problem + " of its PTX";
  errs() << Result->Log;
  if (Error E = writeFile(Path, Result->Code))
    return E;
  return "";
}

Expected<Invocation> withCheckedPtxInputs(const Session &S) {
  Invocation I = S.CommandLine;
  bool HasChecked = false;
  for (auto [Index, A] : enumerate(I.Arguments)) {
    if (A.Meaning != Action::Input || !I.Checks.Sanitizes ||
        I.Checks.UsesCpuDevice || I.Phase < Action::Intermediate ||
        S.isDryRun() || sys::path::extension(A.Values.front()) != ".ptx" ||
        !sys::fs::is_regular_file(A.Values.front()))
      continue;
    // nvcc names an output after its input.
    const std::string Input = A.Values.front();
    const std::string Directory = S.Work.pathOf("ptx-" + Twine(Index));
    const std::string Copy =
        (Directory + "/" + sys::path::filename(Input)).str();
    if (const std::error_code EC = sys::fs::create_directory(Directory))
      return createFileError(Directory, EC);
    if (Error E = writeFile(Copy, contentsOf(Input)))
      return E;
    Expected<std::string> Problem = checkInPlace(
        S.Install, S.Cuda, S.Work, Copy, Input, optionsForChecker(I));
    if (!Problem)
      return Problem.takeError();
    if (Problem->empty()) {
      A.Values = A.Text = {Copy};
      HasChecked = true;
    } else if (Error E =
                   S.allowUnchecked("in " + quote(Input) + ", " + *Problem)) {
      return E;
    }
  }
  if (HasChecked)
    I.Arguments.push_back({Action::Forward, nullptr, {}, optionsForPtxas(I)});
  return I;
}

Expected<int> runAsCicc(const InstallLayout &Install, const Words &Arguments) {
  Workspace Work;
  if (Error E = Work.createDirectory())
    return E;
  Words Command = {(StringRef(std::getenv(RealCiccVariable)) + "/cicc").str()};
  append_range(Command, Arguments);
  // The user's output may be a device or a pipe, which cannot be read back.
  const std::string Output = valueAfter(Arguments, "-o");
  const std::string Ptx = Work.pathOf("nvcc.ptx");
  if (!Output.empty())
    find(Command, "-o")[1] = Ptx;
  Expected<int> Status = Work.run(Command, Workspace::Job::Foreground);
  if (!Status || *Status != 0 || !sys::fs::exists(Ptx))
    return Status;
  Expected<Toolkit> Cuda = findToolkit(std::getenv(ToolkitVariable));
  if (!Cuda)
    return Cuda.takeError();
  const std::string Bin = std::getenv(StandInVariable);
  Expected<std::string> Problem =
      checkInPlace(Install, *Cuda, Work, Ptx, "nvcc.ptx",
                   splitWords(contentsOf(Bin + OptionsName)));
  if (!Problem)
    return Problem.takeError();
  if (Error E = appendToFile(
          std::string(std::getenv(StandInVariable)) + LogName, *Problem + "\n"))
    return E;
  if (Error E = writeFile(Output, contentsOf(Ptx)))
    return E;
  return EXIT_SUCCESS;
}

} // namespace cudasan::driver::nvcc
