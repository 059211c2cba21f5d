// Runs every check, also after one has failed, so that one visit lists all
// that needs fixing.

#include "driver/Doctor.h"

#include "driver/Config.h"
#include "driver/Execute.h"
#include "driver/GpuProbe.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cudasan::driver {

/// Sets \p Usable only if this Clang is one that the plugin should load in.
static Expected<std::string> checkClang(const Layout &Parts,
                                        std::string &Usable) {
  Expected<std::string> Clang = findClang(Parts);
  if (!Clang)
    return Clang.takeError();
  if (Error E = findResourceDir(*Clang).takeError())
    return E;
  Usable = *Clang;
  return formatv("version {0}, {1}", config::ClangVersion, *Clang);
}

static Expected<std::string> checkToolkit() {
  Expected<Toolkit> Cuda = findToolkit(std::nullopt);
  if (!Cuda)
    return Cuda.takeError();
  return formatv("CUDA {0}, {1}", Cuda->Version.str(), Cuda->Root);
}

static Expected<std::string> checkParts(const Layout &Parts,
                                        const std::string &Clang) {
  for (const std::string &Path :
       {Parts.Wrapper, Parts.Plugin, Parts.Runtime, Parts.CpuDevice,
        Parts.WrapArchive, Parts.Shim, Parts.Header})
    if (Error E = requirePart(Path))
      return E;

  if (!Clang.empty())
    if (Error E = capture({Clang, "-fpass-plugin=" + Parts.Plugin,
                           "-fsyntax-only", "-x", "c++", "/dev/null"})
                      .takeError())
      return createStringError("Clang cannot load the plugin (" +
                               toString(std::move(E)) +
                               "); rebuild cudasan against this Clang's LLVM");
  return formatv("version {0}, {1}", config::Version, Parts.LibDir);
}

static bool report(raw_ostream &Out, StringRef Subject,
                   Expected<std::string> Finding) {
  bool Passed = static_cast<bool>(Finding);
  Out << formatv("{0,-6} {1,-8} {2}\n", Passed ? "ok" : "FAILED", Subject,
                 Passed ? *Finding : toString(Finding.takeError()));
  return Passed;
}

bool runDoctor(const Layout &Parts, raw_ostream &Out) {
  std::string Clang;
  bool CanBuild = report(Out, "Clang", checkClang(Parts, Clang));
  CanBuild &= report(Out, "toolkit", checkToolkit());
  CanBuild &= report(Out, "cudasan", checkParts(Parts, Clang));
  bool CanRun = report(Out, "driver", probeDriver());
  CanRun &= report(Out, "GPU", probeGpus());
  Out << formatv(
      "This machine {0} build checked programs, and {1} run them on a GPU.\n",
      CanBuild ? "can" : "cannot", CanRun ? "can" : "cannot");
  if (!CanRun)
    Out << "To run them with no GPU, build with -fcudasan-device=cpu.\n";
  return CanBuild && CanRun;
}

} // namespace cudasan::driver
