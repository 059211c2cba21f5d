// Runs every check, even after a failure, so that one run lists all that needs
// fixing.

#include "driver/cudasan/Doctor.h"

#include "driver/cudasan/GpuProbe.h"
#include "driver/cudasan/Trial.h"
#include "driver/support/Config.h"
#include "driver/support/Diagnostics.h"
#include "driver/support/Execute.h"
#include "driver/support/Toolkit.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

using namespace llvm;

namespace cudasan::driver {

/// Sets \p Usable to Clang's path if it has the version that the plugin needs.
static Expected<std::string> checkClang(const InstallLayout &Install,
                                        std::string &Usable) {
  Expected<std::string> Clang = findClang(Install);
  if (!Clang)
    return Clang.takeError();
  if (Error E = findResourceDir(*Clang).takeError())
    return E;
  Usable = *Clang;
  return formatv("version {0}, {1}", config::ClangVersion, *Clang);
}

static Expected<std::string> checkToolkit(Toolkit &Found) {
  Expected<Toolkit> Cuda = findToolkit(std::nullopt);
  if (!Cuda)
    return Cuda.takeError();
  Found = *Cuda;
  // As the wrappers do. A conda environment has its own ld and g++ there.
  putToolsOnPath(Found);
  return formatv("CUDA {0}, {1}", Cuda->Version.str(), Cuda->Root);
}

static Expected<std::string> checkInstall(const InstallLayout &Install,
                                          const std::string &Clang) {
  for (const std::string &Path :
       {Install.Wrapper, Install.Plugin, Install.Frontend, Install.Runtime,
        Install.CpuDevice, Install.Preload, Install.StartArchive,
        Install.PlainArchive, Install.Shim, Install.Nvcc, Install.NvccShim,
        Install.Ptxas, Install.Lifter})
    if (Error E = requireInstalled(Path))
      return E;
  for (const char *File : {
#include "driver/cudasan/CopiedFiles.inc"
       })
    if (Error E = requireInstalled(
            (sys::path::parent_path(Install.LibDir) + "/" + File).str()))
      return E;

  if (!Clang.empty())
    if (Error E = capture({Clang, "-fpass-plugin=" + Install.Plugin,
                           "-fplugin=" + Install.Frontend, "-fsyntax-only",
                           "-x", "c++", "/dev/null"})
                      .takeError())
      return createStringError("Clang cannot load the plugin (" +
                               toString(std::move(E)) +
                               "); rebuild cudasan against this Clang's LLVM");
  return formatv("version {0}, {1}", config::Version, Install.LibDir);
}

/// Clang needs the system's C++ library and linker to make a program.
static Expected<std::string> checkHost(const std::string &Clang) {
  if (Clang.empty())
    return createStringError("cannot be checked; fix Clang first");
  if (Error E = capture({Clang, "-fsyntax-only", "-include", "cstdlib", "-x",
                         "c++", "/dev/null"})
                    .takeError())
    return createStringError("Clang cannot use the C++ library (" +
                             toString(std::move(E)) + "); install g++");
  ErrorOr<std::string> Linker = sys::findProgramByName("ld");
  if (!Linker)
    return createStringError("there is no ld on PATH; install binutils");
  return "C++ library, " + *Linker;
}

/// cudasan-nvcc leaves links to the real nvcc, which runs a host compiler.
static Expected<std::string> checkNvcc(const std::string &Nvcc) {
  if (Error E = capture({Nvcc, "--version"}).takeError())
    return createStringError(quote(Nvcc) + " does not run (" +
                             toString(std::move(E)) +
                             "); install the toolkit's nvcc again");
  if (StringRef Chosen = std::getenv("NVCC_CCBIN"); !Chosen.empty()) {
    ErrorOr<std::string> Path = sys::findProgramByName(Chosen);
    if (!Path || !sys::fs::exists(*Path))
      return createStringError("there is no host compiler at " + quote(Chosen) +
                               " (from NVCC_CCBIN); unset or correct it");
    return Nvcc + ", with " + *Path;
  }
  ErrorOr<std::string> Compiler = sys::findProgramByName("g++");
  if (!Compiler || !sys::findProgramByName("gcc"))
    return createStringError("nvcc needs gcc and g++ on PATH; install g++, or "
                             "set NVCC_CCBIN to a host compiler");
  return Nvcc + ", with " + *Compiler;
}

static void printLine(raw_ostream &Out, StringRef Verdict, StringRef Subject,
                      StringRef Text) {
  Out << formatv("{0,-6} {1,-8} {2}\n", Verdict, Subject, Text);
  // Show progress, since the trial build takes seconds.
  Out.flush();
}

static bool report(raw_ostream &Out, StringRef Subject,
                   Expected<std::string> Finding) {
  bool Passed = static_cast<bool>(Finding);
  printLine(Out, Passed ? "ok" : "FAILED", Subject,
            Passed ? *Finding : toString(Finding.takeError()));
  return Passed;
}

bool runDoctor(const InstallLayout &Install, raw_ostream &Out) {
  std::string Clang;
  Toolkit Cuda;
  Cuda.Version = NewestCuda;
  bool CanBuild = report(Out, "Clang", checkClang(Install, Clang));
  CanBuild &= report(Out, "toolkit", checkToolkit(Cuda));
  if (const std::string Warning = warningAbout(Cuda); !Warning.empty())
    printLine(Out, "note", "toolkit", Warning);
  CanBuild &= report(Out, "cudasan", checkInstall(Install, Clang));
  CanBuild &= report(Out, "host", checkHost(Clang));

  bool HasNvcc = sys::fs::exists(Cuda.Nvcc);
  bool NvccWorks = HasNvcc && report(Out, "nvcc", checkNvcc(Cuda.Nvcc));
  if (!HasNvcc && !Cuda.Root.empty())
    printLine(Out, "note", "nvcc",
              "the toolkit has none, so only cudasan-clang++ works; for "
              "cudasan-nvcc, install the toolkit's nvcc");

  bool CanRun = report(Out, "driver", probeDriver(Cuda.release()));
  CanRun &= report(Out, "GPU", probeGpus());

  bool TrialPassed = false;
  if (CanBuild)
    TrialPassed = report(
        Out, "trial",
        runTrial(NvccWorks ? Install.Nvcc : Install.Wrapper, CanRun, CanBuild));
  else
    printLine(Out, "note", "trial", "not run; fix the failures above first");
  // A failed trial overrules probes that passed.
  if (CanBuild && !TrialPassed)
    CanRun = false;

  Out << formatv(
      "This machine {0} build checked programs, and {1} run them on a GPU.\n",
      CanBuild ? "can" : "cannot", CanRun ? "can" : "cannot");
  if (CanBuild && !CanRun)
    Out << "To run them with no GPU, build with -fcudasan-device=cpu.\n";
  return TrialPassed && CanRun && NvccWorks == HasNvcc;
}

} // namespace cudasan::driver
