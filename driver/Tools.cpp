#include "driver/Tools.h"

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

Expected<Tools> findTools(const Request &R, const Layout &Parts) {
  Tools T;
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
  return T;
}

} // namespace cudasan::driver
