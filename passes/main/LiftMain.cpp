// cudasan-lift: reads PTX, and writes it again with checks. cudasan-ptxas and
// cudasan-nvcc run it. If it fails, its last line names what it cannot lift.

#include "passes/Pipeline.h"
#include "passes/lift/Lift.h"
#include "passes/main/CommandLine.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/thread.h"

using namespace llvm;
using namespace cudasan;

static cl::opt<std::string> Input(cl::Positional, cl::Required,
                                  cl::desc("<PTX file>"));
static cl::opt<std::string> Output("o", cl::init("-"),
                                   cl::desc("The file to write"));
static cl::opt<std::string>
    Name("name", cl::desc("What reports call the PTX, if not by its path"));
static cl::opt<unsigned>
    PtxVersion("ptx-version", cl::init(lift::NewestVersion),
               cl::desc("The newest PTX that ptxas takes: 87 is 8.7"));
static cl::opt<std::string>
    SourceList("sources", cl::desc("A file in which to list the files whose "
                                   "lines the checks quote, each with a NUL"));

namespace {
enum class Stage : uint8_t { Lifted, Checked, Ptx };
} // namespace

static cl::opt<Stage>
    Emit("emit", cl::init(Stage::Ptx), cl::desc("What to write"),
         cl::values(clEnumValN(Stage::Lifted, "lifted", "IR, as it is lifted"),
                    clEnumValN(Stage::Checked, "checked", "IR with checks"),
                    clEnumValN(Stage::Ptx, "ptx", "PTX with checks")));

static Error listSources(const ptx::SourceModule &Source) {
  if (SourceList.empty())
    return Error::success();
  return writeToOutput(SourceList, [&Source](raw_ostream &Out) {
    for (const auto &[Number, Path] : Source.Files)
      Out << Path << '\0';
    return Error::success();
  });
}

static Error run() {
  const Config &Cfg = commandLineConfig();
  if (Cfg.UsesCpuDevice)
    return createStringError("PTX is checked only for NVIDIA's GPUs");
  const auto Text = MemoryBuffer::getFileOrSTDIN(Input);
  if (!Text)
    return createFileError(Input, Text.getError());
  const ptx::SourceModule Source = ptx::parseModule((*Text)->getBuffer());
  if (!Source.Error.empty())
    return createStringError(Source.Error + ", at line " +
                             Twine(Source.ErrorLine));
  if (Error E = listSources(Source))
    return E;
  Expected<std::unique_ptr<TargetMachine>> Machine =
      lift::createMachine(Source, PtxVersion);
  if (!Machine)
    return Machine.takeError();

  LLVMContext Context;
  Module M("ptx", Context);
  if (Error E =
          lift::liftModule(Source, Name.empty() ? Input : Name, **Machine, M))
    return E;
  if (Emit != Stage::Lifted)
    sanitizeModule(M, Cfg, Machine->get(), OptimizationLevel::O2);
  return writeToOutput(Output, [&](raw_ostream &Out) {
    if (Emit == Stage::Ptx)
      Out << lift::emitPtx(M, Source, **Machine);
    else
      Out << M;
    return Error::success();
  });
}

int main(int Argc, char **Argv) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  // For the first four, see sanitizeModule. The last would split vector loads
  // and lose their ".nc".
  SmallVector<const char *> Arguments(Argv, Argv + Argc);
  Arguments.insert(Arguments.begin() + 1,
                   {"-sink-common-insts=false", "-hoist-common-insts=false",
                    "-disable-machine-sink", "-disable-licm-promotion",
                    "-disable-vector-combine"});
  cl::ParseCommandLineOptions(Arguments.size(), Arguments.data(),
                              "Adds cudasan's checks to PTX\n");

  // Addresses are traced by recursion, and unrolled code has long chains.
  constexpr unsigned StackBytes = 1U << 30;
  std::string Problem;
  llvm::thread(std::optional(StackBytes), [&Problem] {
    Problem = toString(run());
  }).join();
  if (!Problem.empty())
    errs() << Problem << '\n';
  return !Problem.empty();
}
