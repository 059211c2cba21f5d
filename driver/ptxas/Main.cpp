// cudasan-ptxas: takes ptxas's command line, and checks the PTX that it
// assembles.

#include "driver/ptxas/Cache.h"
#include "driver/ptxas/CommandLine.h"
#include "driver/support/Config.h"
#include "driver/support/Diagnostics.h"
#include "driver/support/Files.h"
#include "runtime/common/Jit.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>

using namespace llvm;
using namespace cudasan::driver;
using namespace cudasan::driver::ptxas;

static constexpr StringLiteral ToolName = "cudasan-ptxas";

static constexpr StringLiteral Help = R"(
Options of cudasan-ptxas, which adds checks to the PTX that it assembles.
=========================================================================

-fsanitize=<check>,...        cuda-address (the default), cuda-thread, or their parts:
                              cuda-bounds, cuda-uninit, cuda-race, cuda-sync and
                              cuda-stream.
-fno-sanitize=<check>,...     Turn checks off.
-fsanitize-recover=<check>    Go on after a report.
-fsanitize-ignorelist=<file>  Leave the functions and files that it lists unchecked.
-fno-cudasan-direct-launch    Give kernels no faster copy, to assemble sooner.
-fcudasan-strict              Fail where a module would be assembled unchecked.

These flags are also taken from CUDASAN_FLAGS.
)";

/// A compiler that runs at run time hides what ptxas prints, so `cudasan run`
/// collects the messages. Returns false outside a run.
static bool logForRun(const std::string &Message) {
  const char *Path = std::getenv(cudasan::jit::LogVariable);
  return Path && !errorToBool(appendToFile(Path, Message + "\n"));
}

namespace {
class Assembler {
public:
  Assembler(const CommandLine &C, const InstallLayout &Install,
            const Toolkit &Cuda, Workspace &Work)
      : C(C), Steps{Install, Cuda, Work, C.Checks, C.Options} {}

  Expected<int> run();

private:
  Expected<int> runPlainly(const std::string &Problem = "");
  Expected<Outcome> checkAndAssemble(StringRef Ptx);
  Expected<Outcome> findOrAssemble(StringRef Ptx);
  [[nodiscard]] std::string copyPath() const {
    return Steps.Work.pathOf("input.ptx");
  }

  const CommandLine &C;
  const Checker Steps;
};
} // namespace

/// Runs the user's own command. If it succeeds, \p Problem is why its result
/// has no checks.
Expected<int> Assembler::runPlainly(const std::string &Problem) {
  if (!Problem.empty() && C.IsStrict)
    return createStringError(
        "'-fcudasan-strict' allows no unchecked kernels: " + Problem);
  Words Command = {Steps.Cuda.Ptxas};
  append_range(Command, C.Arguments);
  // A pipe has been read already.
  if (C.Inputs.size() == 1 && !sys::fs::is_regular_file(C.Inputs.front()))
    replace(Command, C.Inputs.front(), copyPath());
  Expected<int> Status = Steps.Work.run(Command, Workspace::Job::Foreground);
  if (Status && *Status == 0 && !Problem.empty() && !logForRun(Problem))
    printWarning(ToolName, "KERNELS WILL RUN UNCHECKED: " + Problem);
  return Status;
}

Expected<Outcome> Assembler::checkAndAssemble(StringRef Ptx) {
  if (hasChecks(Ptx)) {
    Expected<Outcome> Assembled = Steps.assemble(copyPath());
    if (Assembled)
      Assembled->Problem.clear();
    return Assembled;
  }
  Expected<Outcome> Checked = Steps.check(copyPath(), C.Inputs.front());
  if (!Checked || Checked->Code.empty())
    return Checked;
  const std::string Path = Steps.Work.pathOf("checked.ptx");
  if (Error E = writeFile(Path, Checked->Code))
    return E;
  Expected<Outcome> Assembled = Steps.assemble(Path);
  if (Assembled) {
    Assembled->Sources = Checked->Sources;
    Assembled->Log.insert(0, Checked->Log);
  }
  return Assembled;
}

Expected<Outcome> Assembler::findOrAssemble(StringRef Ptx) {
  const std::string Directory = findCacheDirectory();
  if (Directory.empty())
    return checkAndAssemble(Ptx);
  // Reports name the PTX itself only if it has no source.
  Words Pieces = {digestSetUp(Steps.Install, &Steps.Cuda, C.Checks), Ptx.str(),
                  Ptx.contains(".file") ? "" : C.Inputs.front()};
  append_range(Pieces, C.Options);
  const std::string Key = digestOfAll(Pieces);
  if (std::optional<Outcome> Found = findInCache(Directory, Key))
    return *Found;
  Expected<Outcome> Result = checkAndAssemble(Ptx);
  if (Result && !Result->Code.empty())
    addToCache(Directory, Key, *Result);
  return Result;
}

Expected<int> Assembler::run() {
  if (C.HasInlineInput || C.Inputs.size() > 1)
    return runPlainly("only one file of PTX at a time gets checks");
  if (C.Inputs.empty())
    return runPlainly();
  const std::string &Input = C.Inputs.front();
  const auto Text = MemoryBuffer::getFileOrSTDIN(Input);
  if (!Text)
    return createStringError("cannot read " + quote(Input) + ": " +
                             Text.getError().message());
  if (Error E = writeFile(copyPath(), (*Text)->getBuffer()))
    return E;
  Expected<Outcome> Result = findOrAssemble((*Text)->getBuffer());
  if (!Result)
    return Result.takeError();
  if (Result->Code.empty())
    return runPlainly(Result->Problem.empty()
                          ? ""
                          : "in " + quote(Input) + ", " + Result->Problem);
  errs() << Result->Log;
  if (Error E = writeFile(C.Output, Result->Code))
    return E;
  return EXIT_SUCCESS;
}

/// The toolkit's ptxas may be a link that leads back here.
static Error requireRealPtxas(const Toolkit &Cuda) {
  const char *Marker = "CUDASAN_INSIDE_PTXAS";
  if (std::getenv(Marker))
    return createStringError(quote(Cuda.Ptxas) +
                             " leads back to this wrapper; set CUDA_PATH to a "
                             "toolkit with the real ptxas");
  setenv(Marker, "1", /*replace=*/1);
  return Error::success();
}

static Expected<int> run(const char *Argv0, Words Given) {
  for (auto Word = Given.begin(); Word != Given.end(); ++Word)
    if (StringRef Real = *Word; Real.consume_front(ForwardToPtxas)) {
      const std::string Ptxas = Real.str();
      Given.erase(Word);
      return forward(Ptxas, Given);
    }
  Expected<CommandLine> C =
      parseCommandLine(Given, std::getenv("CUDASAN_FLAGS"));
  if (!C)
    return C.takeError();
  Expected<Toolkit> Cuda = findToolkit(std::nullopt);
  if (!Cuda)
    return Cuda.takeError();
  if (Error E = requireRealPtxas(*Cuda))
    return E;
  const InstallLayout Install = findLayout(Argv0);
  Workspace Work;
  if (Error E = Work.createDirectory())
    return E;
  Expected<int> Status = Assembler(*C, Install, *Cuda, Work).run();
  // Compilers put this text in the keys of their caches.
  if (C->AsksVersion)
    outs() << ToolName << ' ' << config::Version << ", with checks "
           << digestSetUp(Install, &*Cuda, C->Checks) << '\n';
  if (is_contained(Given, "--help") || is_contained(Given, "-h"))
    outs() << Help;
  return Status;
}

int main(int Argc, char **Argv) {
  Expected<int> Status = run(Argv[0], Words(Argv + 1, Argv + Argc));
  if (Status)
    return *Status;
  const std::string Message = toString(Status.takeError());
  logForRun(Message);
  return exitCode(ToolName, createStringError(Message));
}
