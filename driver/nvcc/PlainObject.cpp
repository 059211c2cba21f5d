#include "driver/nvcc/PlainObject.h"

using namespace llvm;

namespace cudasan::driver::nvcc {

std::vector<Words> planAttachRuntime(const Layout &Parts, StringRef PlainObject,
                                     StringRef Output, StringRef ScratchDir) {
  const std::string Path = ScratchDir.str() + "/runtime-path";
  const std::string Stubs = ScratchDir.str() + "/stubs.a";
  const std::string Joined = ScratchDir.str() + "/joined.o";

  Words Join = {"ld", "-r", "-o", Joined, PlainObject.str()};
  Join.insert(Join.end(), {"--whole-archive", Stubs});
#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  Join.emplace_back("--wrap=" #Symbol);
#include "runtime/abi/Intercepted.def"

  return {
      {"sh", "-c", R"(printf '%s\0' "$1" > "$2")", "sh", Parts.Runtime, Path},
      {"objcopy", "--update-section", ".rodata.cudasan_path=" + Path,
       Parts.LibDir + "/libcudasan_plain.a", Stubs},
      Join,
      // Other such objects, and the program's own --wrap, use the same names.
      {"objcopy", "--wildcard", "--localize-symbol=__wrap_cuda*",
       "--localize-symbol=__wrap___cuda*", Joined, Output.str()}};
}

} // namespace cudasan::driver::nvcc
