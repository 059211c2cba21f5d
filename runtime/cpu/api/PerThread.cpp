// The _ptsz and _ptds names, for which stream 0 is the calling thread's stream.

#include "runtime/cpu/api/Entry.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

template <auto Function, class... Parameters>
static cudaError_t withOwnDefaultStream(Parameters... Arguments) {
  bool &HasOwn = cudasan::cpu::api::callingThread().HasOwnDefaultStream;
  HasOwn = true;
  const cudaError_t Result = Function(Arguments...);
  HasOwn = false;
  return Result;
}

// An indirect function gives a template's instance a C name, with no need to
// spell out its parameters.
#define CUDART_PER_THREAD(Name, Suffix)                                        \
  extern "C" {                                                                 \
  [[gnu::used]] static decltype(&Name) __cudasan_find_##Name() {               \
    return withOwnDefaultStream<Name>;                                         \
  }                                                                            \
  [[gnu::visibility("default"),                                                \
    gnu::ifunc("__cudasan_find_" #Name)]] decltype(Name) Name##Suffix;         \
  }
#define CUDART_FUNCTION(Name)
#include "CudartFunctions.def"
