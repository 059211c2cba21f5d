#include "runtime/host/intercept/cudart/Hook.h"

#include "runtime/host/intercept/cudart/ApiErrors.h"
#include "runtime/host/support/LoadedLibraries.h"
#include "runtime/host/support/Output.h"

#include <dlfcn.h>

using namespace cudasan;

static thread_local bool IsInHook, UsesOwnDefaultStream;

// Under --wrap, the real function of a redirected call is itself a stub.
bool hook::isNested(const abi::CudaRuntime &Runtime) {
  if (Runtime.IsWrapped)
    noteWrapping();
  return IsInHook;
}

void hook::beginCall(const char *Name, bool HasOwnDefaultStream) {
  IsInHook = true;
  UsesOwnDefaultStream = HasOwnDefaultStream;
  if (std::string_view(Name) != "cudaMalloc")
    sanitizer().Uninit.finishAllocating();
}

// CUDA cannot even start while AddressSanitizer protects its shadow gap. Only
// our own links turn that off; see runtime/shim/AsanStart.cpp.
static void warnOfShadowGap(cudaError_t Result) {
  static std::atomic_flag Warned;
  if (Result == cudaErrorMemoryAllocation &&
      dlsym(RTLD_DEFAULT, "__asan_init") &&
      !sanitizer().Registry.backend().currentContext() &&
      !Warned.test_and_set())
    warn("CUDA cannot allocate while AddressSanitizer protects its shadow gap; "
         "add protect_shadow_gap=0 to ASAN_OPTIONS");
}

cudaError_t hook::endCall(cudaError_t Result, const char *Name,
                          const abi::CudaRuntime *Runtime) {
  warnOfShadowGap(Result);
  observeResult(Result, Name, Runtime);
  IsInHook = false;
  return Result;
}

cudaStream_t hook::resolve(cudaStream_t Stream) {
  if (Stream)
    return Stream;
  return UsesOwnDefaultStream ? cudaStreamPerThread : cudaStreamLegacy;
}
