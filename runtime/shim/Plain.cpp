// What driver/nvcc/PlainObject.cpp joins to an object from nvcc: the targets of
// that one object's --wrap flags.

#include "runtime/shim/Attach.h"

extern "C" decltype(cudaGetFuncBySymbol) __real_cudaGetFuncBySymbol;
extern "C" decltype(cudaGetLastError) __real_cudaGetLastError;
extern "C" decltype(cudaPeekAtLastError) __real_cudaPeekAtLastError;

// The driver replaces the section with the path of libcudasan.so.
asm(".pushsection .rodata.cudasan_path, \"a\"\n"
    "RuntimePath: .byte 0\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char RuntimePath[];

static constexpr cudasan::abi::CudaRuntime Runtime = {
    __real_cudaGetFuncBySymbol, __real_cudaPeekAtLastError,
    __real_cudaGetLastError, cudaGetErrorName, cudaGetSymbolSize};

// Even a program that launches nothing says that nothing was checked.
__attribute__((constructor(101))) static void attachAtStartUp() {
  cudasan::CUDASAN_SHIM::attach(RuntimePath);
}

using RegisterFunction = void(void **, const char *, char *, const char *, int,
                              uint3 *, uint3 *, dim3 *, dim3 *, int *);
extern "C" RegisterFunction __real___cudaRegisterFunction;

// The runtime can then tell this object's kernels, whoever launches them.
extern "C" __attribute__((visibility("hidden"))) void
__wrap___cudaRegisterFunction(void **Module, const char *HostFunction,
                              char *DeviceFunction, const char *Symbol,
                              int ThreadLimit, uint3 *Thread, uint3 *Block,
                              dim3 *BlockSize, dim3 *GridSize, int *WarpSize) {
  cudasan::CUDASAN_SHIM::attach(RuntimePath).NoteFallback(HostFunction);
  __real___cudaRegisterFunction(Module, HostFunction, DeviceFunction, Symbol,
                                ThreadLimit, Thread, Block, BlockSize, GridSize,
                                WarpSize);
}

#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  CUDASAN_DEFINE_STUB(__wrap_##Symbol, __real_##Symbol, Symbol, Name,          \
                      Parameters, Arguments, Runtime, RuntimePath)
#include "runtime/abi/Intercepted.def"
