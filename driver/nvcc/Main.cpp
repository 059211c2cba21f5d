// cudasan-nvcc: takes nvcc's command line, and builds with Clang and checks.

#include "driver/nvcc/Architectures.h"
#include "driver/nvcc/Build.h"
#include "driver/nvcc/NvccDeviceCode.h"
#include "driver/support/Diagnostics.h"
#include "runtime/common/Exchange.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

using namespace llvm;
using namespace cudasan::driver;
using namespace cudasan::driver::nvcc;

static constexpr StringLiteral Help = R"(
Options of cudasan-nvcc, which compiles CUDA sources with Clang and checks them.
================================================================================

-fsanitize=<check>,...        cuda-address (the default), cuda-thread, or their parts:
                              cuda-bounds, cuda-uninit, cuda-race, cuda-sync and
                              cuda-stream.
-fno-sanitize=<check>,...     Turn checks off.
-fsanitize-recover=<check>    Go on after a report.
-fsanitize-ignorelist=<file>  Leave the functions and files that it lists unchecked.
-fcudasan-device={gpu|cpu}    Where kernels run.
-fcudasan-tool=FILE           Build a custom tool into the program.
-fno-cudasan-direct-launch    Give kernels no faster copy, to compile sooner.
-fcudasan-compiler={clang|nvcc}
                              Which compiles device code. With neither, nvcc gets what
                              Clang refuses.
-fcudasan-strict              Fail where a source would go unchecked.
-Xcudasan <options>,...       Options for Clang alone.

The words of CUDASAN_FLAGS are added to every command.
)";

/// As a compiler launcher, the wrapper gets nvcc as its first argument. Removes
/// that argument, and returns the toolkit that this nvcc belongs to, if any.
static std::optional<std::string> takeLaunchedCompiler(Words &CommandLine) {
  if (CommandLine.empty() ||
      !is_contained({StringRef("nvcc"), StringRef(ToolName)},
                    sys::path::filename(CommandLine.front())))
    return std::nullopt;
  const ErrorOr<std::string> Found =
      sys::findProgramByName(CommandLine.front());
  CommandLine.erase(CommandLine.begin());
  SmallString<0> Real;
  if (!Found || sys::fs::real_path(*Found, Real))
    return std::nullopt;
  const StringRef Root = sys::path::parent_path(sys::path::parent_path(Real));
  if (!sys::fs::exists(Root + "/bin/nvcc.profile"))
    return std::nullopt;
  return Root.str();
}

/// The toolkit's nvcc may be a link or a script that leads back here.
static Error requireRealNvcc(const Toolkit &Cuda, const Invocation &I) {
  const char *Marker = "CUDASAN_INSIDE_NVCC";
  if (std::getenv(Marker))
    return createStringError(quote(Cuda.Nvcc) +
                             " leads back to this wrapper; set CUDA_PATH to a "
                             "toolkit with the real nvcc");
  // The program that --run starts may itself compile.
  if (I.Phase != Action::Run)
    setenv(Marker, "1", /*replace=*/1);
  if (sys::fs::can_execute(Cuda.Nvcc))
    return Error::success();
  return createStringError("there is no " + quote(Cuda.Nvcc) +
                           "; install the toolkit's compiler, which links for "
                           "this wrapper");
}

static Expected<Invocation> readInvocation(const Words &CommandLine) {
  Expected<Invocation> I =
      parseInvocation(CommandLine, {std::getenv("NVCC_PREPEND_FLAGS"),
                                    std::getenv("NVCC_APPEND_FLAGS"),
                                    std::getenv("CUDASAN_FLAGS")});
  // The real nvcc gets these words on its command line, and must not add them
  // again.
  unsetenv("NVCC_PREPEND_FLAGS");
  unsetenv("NVCC_APPEND_FLAGS");
  return I;
}

static Expected<int> run(const char *Argv0, Words CommandLine) {
  if (standsInFor("ptxas", Argv0))
    return runAsPtxas(CommandLine);
  if (standsInFor("cicc", Argv0))
    return runAsCicc(findLayout(Argv0), CommandLine);
  const std::optional<std::string> Launched = takeLaunchedCompiler(CommandLine);
  Expected<Invocation> I = readInvocation(CommandLine);
  if (!I)
    return I.takeError();
  Expected<Toolkit> Cuda = findToolkit(Launched);
  if (!Cuda)
    return Cuda.takeError();
  if (Error E = requireRealNvcc(*Cuda, *I))
    return E;
  if (const std::string Warning = warningAbout(*Cuda); !Warning.empty())
    printWarning(ToolName, Warning);
  putToolsOnPath(*Cuda);
  raiseOldArchitectures(I->Arguments, Cuda->release());

  Workspace Work;
  if (Error E = Work.createDirectory())
    return E;
  setenv(cudasan::ExchangeVariable, Work.directory().c_str(), /*replace=*/1);
  const InstallLayout Install = findLayout(Argv0);
  Expected<Invocation> Checked =
      withCheckedPtxInputs({*I, Install, *Cuda, Work});
  if (!Checked)
    return Checked.takeError();
  Expected<int> Status = build({*Checked, Install, *Cuda, Work});
  if (any_of(I->Arguments, [](const ParsedArgument &A) {
        return A.Option && A.Option->Long == "help";
      }))
    outs() << Help;
  return Status;
}

int main(int Argc, char **Argv) {
  return exitCode(ToolName, run(Argv[0], Words(Argv + 1, Argv + Argc)));
}
