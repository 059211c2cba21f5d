#include "driver/ptxas/Checker.h"

#include "driver/clang/Plan.h"
#include "driver/ptxas/Cache.h"
#include "driver/ptxas/CommandLine.h"
#include "driver/support/Diagnostics.h"
#include "driver/support/Execute.h"
#include "driver/support/Files.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cudasan::driver::ptxas {

constexpr char NoCloning[] = "-cloning=no";

// docs/internals.md gives the reasons, under "What ptxas assumes".
Words optionsForCheckedCode(const Request &Checks, const Words &Options) {
  // The plain PTX has had its warnings. Any others are about the checks' own
  // stack and the debug sections that were dropped, and must not fail -Werror.
  Words Out;
  Out.emplace_back("-w");
  if (Checks.Sanitizes && !Checks.Rdc)
    Out.emplace_back(NoCloning);
  // A kernel held to 64 registers cannot be linked with a function that the
  // checks grew past that.
  else if (Checks.Sanitizes &&
           !StringRef(join(Options, " ")).contains("-maxrregcount"))
    Out.emplace_back("-maxrregcount=64");
  return Out;
}

bool hasChecks(StringRef Ptx) { return Ptx.contains(abi::ModuleStateName); }

static void allowClones(Words &Command, const std::string &Input) {
  if (StringRef(contentsOf(Input)).contains(abi::WantsClonesName))
    erase(Command, NoCloning);
}

Expected<int> forward(const std::string &Ptxas, const Words &Arguments) {
  Words Command = {Ptxas};
  append_range(Command, Arguments);
  Expected<CommandLine> C = parseCommandLine(Arguments);
  if (!C)
    return C.takeError();
  if (C->Inputs.size() == 1)
    allowClones(Command, C->Inputs.front());
  return execute(Command);
}

static Words lifterOptions(const Request &Checks) {
  Words Out;
  const auto Add = [&Out](StringRef Name, StringRef Value) {
    Out.push_back(("-cudasan-" + Name + "=" + Value).str());
  };
  if (!Checks.Sanitizes)
    Add("sanitize", "false");
  forEachCheckOption(Checks, Add);
  if (Checks.Rdc)
    Add("ptxas-arg", "-c");
  else
    Add("shared-callees", "true");
  return Out;
}

/// Reading a whole program would take longer than a hit in the cache does.
static std::string stampOf(const std::string &Program) {
  sys::fs::file_status Status;
  if (sys::fs::status(Program, Status))
    return "";
  return Program + " " + utostr(Status.getSize()) + " " +
         itostr(Status.getLastModificationTime().time_since_epoch().count());
}

std::string digestSetUp(const InstallLayout &Install, const Toolkit *Cuda,
                        const Request &Checks) {
  Words Pieces = lifterOptions(Checks);
  append_range(Pieces, Words{stampOf(Install.Lifter), stampOf(Install.Ptxas),
                             Cuda ? stampOf(Cuda->Ptxas) : ""});
  for (const std::string &Path : Checks.Ignorelists)
    Pieces.push_back(contentsOf(Path));
  return digestOfAll(Pieces);
}

static std::string lastLineOf(StringRef Log) {
  Log = Log.rtrim();
  return Log.substr(Log.rfind('\n') + 1).str();
}

static std::string warningsIn(StringRef Log) {
  std::string Warnings;
  for (const StringRef Line : split(Log, '\n'))
    if (Line.contains("warning :"))
      Warnings += Line.str() + "\n";
  return Warnings;
}

Expected<Outcome> Checker::check(const std::string &Path,
                                 const std::string &Name) const {
  if (Error E = requireInstalled(Install.Lifter))
    return E;
  // This validates the PTX, and tells how many registers each kernel may have.
  const std::string PlainLog = Work.pathOf("plain-log");
  Words Plain = {Cuda.Ptxas, "-v", Path, "-o", Work.pathOf("plain.cubin")};
  append_range(Plain, Options);
  Expected<int> Status = Work.run(Plain, Workspace::Job::Contained, PlainLog);
  if (!Status)
    return Status.takeError();
  Outcome Result;
  if (*Status != 0)
    return Result;
  Result.Log = warningsIn(contentsOf(PlainLog));

  const std::string Checked = Work.pathOf("lifted.ptx");
  const std::string Log = Work.pathOf("lift-log");
  const std::string Sources = Work.pathOf("sources");
  Words Lift = {Install.Lifter,        Path,
                "-o=" + Checked,       "-name=" + Name,
                "-sources=" + Sources, "-cudasan-plain-log=" + PlainLog};
  Lift.push_back("-ptx-version=" + std::to_string(Cuda.release().Ptx));
  append_range(Lift, lifterOptions(Checks));
  for (const std::string &Option : Options)
    Lift.push_back("-cudasan-ptxas-arg=" + Option);
  for (const std::string &Directory :
       {Cuda.Root, std::string("/usr/include"), Install.IncludeDir})
    Lift.push_back("-cudasan-system-dir=" + Directory);
  Status = Work.run(Lift, Workspace::Job::Contained, Log);
  if (!Status)
    return Status.takeError();
  if (*Status == 0)
    Result.Code = contentsOf(Checked);
  else if (*Status == 1)
    Result.Problem = "cannot lift " + lastLineOf(contentsOf(Log));
  else
    Result.Problem = "cudasan-lift ended with code " + itostr(*Status);
  const std::string Listed = contentsOf(Sources);
  for (const StringRef Source : split(Listed, '\0'))
    if (!Source.empty())
      Result.Sources.push_back(Source.str());
  return Result;
}

Expected<Outcome> Checker::assemble(const std::string &Path) const {
  const std::string Cubin = Work.pathOf("checked.cubin");
  const std::string Log = Work.pathOf("checked-log");
  Words Command = {Cuda.Ptxas, Path, "-o", Cubin};
  append_range(Command, Options);
  append_range(Command, optionsForCheckedCode(Checks, Options));
  allowClones(Command, Path);
  Expected<int> Status = Work.run(Command, Workspace::Job::Contained, Log);
  if (!Status)
    return Status.takeError();
  Outcome Result;
  Result.Log = contentsOf(Log);
  if (*Status == 0)
    Result.Code = contentsOf(Cubin);
  else
    Result.Problem =
        "ptxas refuses the checked code: " + firstError(Result.Log);
  return Result;
}

} // namespace cudasan::driver::ptxas
