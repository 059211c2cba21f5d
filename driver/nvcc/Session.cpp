#include "driver/nvcc/Session.h"

#include "driver/support/Diagnostics.h"
#include "driver/support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cudasan::driver::nvcc {

PendingOutputs::~PendingOutputs() {
  for (const std::string &Path : Paths)
    if (sys::fs::is_regular_file(Path))
      consumeError(errorCodeToError(sys::fs::remove(Path)));
}

Expected<int> PendingOutputs::finish(Expected<int> Status) {
  if (Status && *Status == 0)
    Paths.clear();
  return Status;
}

static void printCommand(const Words &Command) {
  errs() << "#$";
  for (const std::string &Word : Command) {
    errs() << ' ';
    sys::printArg(errs(), Word, /*Quote=*/false);
  }
  errs() << '\n';
}

Expected<StepResult> Session::runStep(const Words &Command) const {
  if (isDryRun() || CommandLine.has(Action::Verbose))
    printCommand(Command);
  if (isDryRun())
    return StepResult();
  const std::string Log = Work.pathOf("errors");
  Expected<int> Status = Work.run(Command, Workspace::Job::Contained, Log);
  if (!Status)
    return Status.takeError();
  return StepResult{*Status, contentsOf(Log)};
}

Expected<int> Session::runNvcc(const Words &Arguments) const {
  Words Command = {Cuda.Nvcc};
  append_range(Command, Arguments);
  return Work.run(Command, CommandLine.Phase == Action::Run
                               ? Workspace::Job::Foreground
                               : Workspace::Job::Contained);
}

Error Session::allowUnchecked(const Twine &Problem) const {
  if (CommandLine.IsStrict)
    return createStringError(
        "'-fcudasan-strict' allows no unchecked kernels: " + Problem);
  printWarning(ToolName, ("KERNELS WILL RUN UNCHECKED: " + Problem).str());
  return Error::success();
}

} // namespace cudasan::driver::nvcc
