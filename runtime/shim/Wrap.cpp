// The targets of the linker's --wrap flags, which catch the CUDA calls of
// objects that another compiler built.

#include "runtime/shim/Attach.h"

extern "C" decltype(cudaGetLastError) __real_cudaGetLastError;

static constexpr cudasan::abi::CudaRuntime Runtime = {
    cudaGetFuncBySymbol, cudaPeekAtLastError, __real_cudaGetLastError};

#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  CUDASAN_DEFINE_STUB(__wrap_##Symbol, __real_##Symbol, Symbol, Name,          \
                      Parameters, Arguments, Runtime, "")
#include "runtime/abi/Intercepted.def"
