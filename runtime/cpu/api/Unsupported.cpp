// A weak definition of every function that libcudart or libcuda exports. Those
// that no other file defines stop the program.
//
// The signatures are not the real ones, so this file sees no CUDA header.

#include <string>

namespace cudasan::cpu::api {
[[noreturn]] void unsupported(const std::string &Operation);
} // namespace cudasan::cpu::api

[[noreturn, gnu::noinline]] static void stopAt(const char *Name) {
  cudasan::cpu::api::unsupported(Name);
}

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
#define CUDART_FUNCTION(Name)                                                  \
  extern "C" [[gnu::weak, gnu::visibility("default")]] void Name();            \
  void Name() { stopAt(#Name); }
// NOLINTEND(readability-identifier-naming)
#define CUDART_PER_THREAD(Name, Suffix)
#include "CudartFunctions.def"
#define DRIVER_FUNCTION CUDART_FUNCTION
#include "DriverFunctions.def"
