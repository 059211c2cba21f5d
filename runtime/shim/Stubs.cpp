// The stubs that the host pass links into each object that calls CUDA. This is
// compiled to bitcode.

#include "runtime/shim/Attach.h"

extern "C" const char __cudasan_runtime_path[];

static constexpr cudasan::abi::CudaRuntime Runtime = {
    cudaGetFuncBySymbol, cudaPeekAtLastError, cudaGetLastError};

// A missing library or a bad option stops the program before it does anything.
__attribute__((constructor(101))) static void attachAtStartUp() {
  cudasan::CUDASAN_SHIM::attach(__cudasan_runtime_path);
}

#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  CUDASAN_DEFINE_STUB(CUDASAN_SYMBOL(Symbol), Symbol, Symbol, Name,            \
                      Parameters, Arguments, Runtime, __cudasan_runtime_path)
#include "runtime/abi/Intercepted.def"
