#include "driver/clang/Dialect.h"

#include "driver/clang/Plan.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace cudasan::driver {

/// Errors and default warnings of Clang's that nvcc does not have.
static constexpr StringLiteral DisabledWarnings[] = {
    "c++11-narrowing",   "c++20-extensions",
    "cuda-compat",       "dynamic-exception-spec",
    "invalid-constexpr", "missing-template-arg-list-after-template-kw",
    "non-pod-varargs",   "pass-failed",
    "register",          "reserved-user-defined-literal",
    "vla-cxx-extension"};

/// The value of __CUDA_ARCH_LIST__: each __CUDA_ARCH__, in ascending order.
/// Empty if only Clang can resolve a name, such as "native".
static std::string listArchitectures(const Words &Architectures) {
  std::set<unsigned> Numbers;
  const std::string Names = join(Architectures, ",");
  for (StringRef Name : split(Names, ',')) {
    unsigned Number = 0;
    if (!Name.consume_front("sm_") || Name.consumeInteger(10, Number))
      return "";
    Numbers.insert(Number * 10);
  }
  return join(map_range(Numbers, [](unsigned N) { return utostr(N); }), ",");
}

Words nvccDialectFlags(const Request &R, const Toolchain &T,
                       const Words &Architectures) {
  // Clang starts each CUDA source with a header, which the overlay replaces.
  Words Out = {"-isystem", T.Install.IncludeDir + "/cudasan/nvcc/overlay"};
  for (const StringRef Warning : DisabledWarnings)
    Out.push_back(("-Wno-" + Warning).str());
  Out.push_back("-D__CUDACC_VER_MAJOR__=" +
                utostr(T.Cuda.Version.majorVersion()));
  Out.push_back("-D__CUDACC_VER_MINOR__=" +
                utostr(T.Cuda.Version.minorVersion()));
  Out.push_back("-D__CUDACC_VER_BUILD__=" + utostr(T.CudaBuild));
  if (const std::string List = listArchitectures(Architectures); !List.empty())
    Out.push_back("-D__CUDA_ARCH_LIST__=" + List);
  if (R.Rdc)
    Out.emplace_back("-D__CUDACC_RDC__");
  Out.insert(Out.end(),
             {"-Xarch_device", "-mllvm=-nvvm-reflect-add=__CUDA_PREC_SQRT=1"});
  // nvcc inlines helpers of thousands of instructions, and tuned kernels rely
  // on it: an array that is passed to a call cannot stay in registers.
  Out.insert(Out.end(), {"-Xarch_device", "-mllvm=-inline-threshold=4096"});

  addPluginOption(Out, "nvcc-dialect", "true");
  for (StringRef Word : R.ClangArguments)
    if (Word.consume_front("-cuid="))
      addPluginOption(Out, "cuid", Word);
  return Out;
}

} // namespace cudasan::driver
