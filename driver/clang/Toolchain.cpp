#include "driver/clang/Toolchain.h"

#include "driver/support/Diagnostics.h"
#include "driver/support/Execute.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cudasan::driver {

static Error requireParts(const Request &R, const Layout &Parts) {
  Words Needed;
  if (R.Sanitizes)
    Needed.push_back(Parts.Runtime);
  if (R.needsPlugin())
    Needed.push_back(Parts.Plugin);
  if (R.Sanitizes && R.HasSource)
    Needed.push_back(Parts.Frontend);
  if (R.Links && R.Sanitizes)
    Needed.push_back(Parts.WrapArchive);
  if (R.Links && R.UsesCpuDevice)
    Needed.push_back(Parts.CpuDevice);
  for (const std::string &Path : Needed)
    if (Error E = requirePart(Path))
      return E;
  return Error::success();
}

/// No header has the number. ptxas comes in one package with nvcc.
static Expected<unsigned> findCudaBuild(const Toolkit &Cuda) {
  Expected<std::string> Version = capture({Cuda.Ptxas, "--version"});
  if (!Version)
    return Version.takeError();
  SmallVector<StringRef, 2> Match;
  if (unsigned Build = 0;
      Regex(R"(V[0-9]+\.[0-9]+\.([0-9]+))").match(*Version, &Match) &&
      to_integer(Match[1], Build, 10))
    return Build;
  return createStringError(quote(Cuda.Ptxas) + " does not give its version");
}

Expected<Toolchain> findToolchain(const Request &R, const Layout &Parts) {
  Toolchain T;
  T.Parts = Parts;
  if (Error E = findClang(T.Parts).moveInto(T.Clang))
    return E;
  if (!R.BuildsCuda)
    return T;
  if (Error E = findToolkit(R.CudaPath).moveInto(T.Cuda))
    return E;
  if (!R.Sanitizes && !R.UsesCpuDevice && !R.UsesNvccDialect)
    return T;
  if (Error E = findResourceDir(T.Clang).moveInto(T.ResourceDir))
    return E;
  if (Error E = requireParts(R, T.Parts))
    return E;
  if (R.UsesNvccDialect && R.HasCudaSource)
    if (Error E = findCudaBuild(T.Cuda).moveInto(T.CudaBuild))
      return E;
  return T;
}

} // namespace cudasan::driver
