// The targets of the linker's --wrap flags, which catch the CUDA calls of
// objects that another compiler built.

#include "runtime/shim/Attach.h"

extern "C" decltype(cudaGetFuncBySymbol) __real_cudaGetFuncBySymbol;
extern "C" decltype(cudaGetLastError) __real_cudaGetLastError;
extern "C" decltype(cudaPeekAtLastError) __real_cudaPeekAtLastError;

static constexpr cudasan::abi::CudaRuntime Runtime = {
    __real_cudaGetFuncBySymbol, __real_cudaPeekAtLastError,
    __real_cudaGetLastError,    cudaGetErrorName,
    cudaGetSymbolSize,          /*IsWrapped=*/true};

#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  CUDASAN_DEFINE_STUB(__wrap_##Symbol, __real_##Symbol, Symbol, Name,          \
                      Parameters, Arguments, Runtime, "")
#include "runtime/abi/Intercepted.def"
