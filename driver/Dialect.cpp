#include "driver/Dialect.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudasan::driver {

Words nvccDialectFlags(const Request &R, const Tools &T) {
  Words Out = {"-Wno-register", "-Wno-c++11-narrowing", "-Wno-pass-failed"};
  Out.push_back("-D__CUDACC_VER_MAJOR__=" +
                utostr(T.Cuda.Version.majorVersion()));
  if (R.Rdc)
    Out.emplace_back("-D__CUDACC_RDC__");
  return Out;
}

} // namespace cudasan::driver
