// What driver/nvcc/PlainObject.cpp joins to an object from nvcc: the targets of
// that one object's --wrap flags.

#include "runtime/shim/Attach.h"

extern "C" decltype(cudaGetLastError) __real_cudaGetLastError;
extern "C" decltype(cudaPeekAtLastError) __real_cudaPeekAtLastError;

// The driver replaces the section with the path of libcudasan.so.
asm(".pushsection .rodata.cudasan_path, \"a\"\n"
    "RuntimePath: .byte 0\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char RuntimePath[];

static constexpr cudasan::abi::CudaRuntime Runtime = {
    cudaGetFuncBySymbol, __real_cudaPeekAtLastError, __real_cudaGetLastError,
    cudaGetErrorName, cudaGetSymbolSize};

// Even a program that launches nothing says that nothing was checked.
__attribute__((constructor(101))) static void attachAtStartUp() {
  cudasan::CUDASAN_SHIM::attach(RuntimePath);
}

#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  CUDASAN_DEFINE_STUB(__wrap_##Symbol, __real_##Symbol, Symbol, Name,          \
                      Parameters, Arguments, Runtime, RuntimePath)
#include "runtime/abi/Intercepted.def"
