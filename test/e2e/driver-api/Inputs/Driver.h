// Helpers for the tests of the driver API.

#ifndef CUDASAN_TEST_E2E_DRIVER_API_INPUTS_DRIVER_H
#define CUDASAN_TEST_E2E_DRIVER_API_INPUTS_DRIVER_H

#include "Scenario.h"
#include <cuda.h>

#define DRIVER(Call) expectDriverSuccess(Call, #Call, __FILE__, __LINE__)

inline void expectDriverSuccess(CUresult Result, const char *Call,
                                const char *File, int Line) {
  if (Result != CUDA_SUCCESS)
    fprintf(stderr, "the driver returned %d\n", Result);
  expect(Result == CUDA_SUCCESS, Call, File, Line);
}

/// Makes the first device's primary context current, without the runtime API.
inline CUcontext startDriver() {
  CUcontext Context;
  DRIVER(cuInit(0));
  DRIVER(cuDevicePrimaryCtxRetain(&Context, 0));
  DRIVER(cuCtxSetCurrent(Context));
  return Context;
}

inline CUresult createContext(CUcontext *Context) {
#if CUDA_VERSION >= 13000
  return cuCtxCreate(Context, nullptr, 0, 0);
#else
  return cuCtxCreate(Context, 0, 0);
#endif
}

inline int *ints(CUdeviceptr Address) {
  return reinterpret_cast<int *>(Address);
}

/// Returns a device array that nothing has written.
inline CUdeviceptr allocateInts(size_t Count) {
  CUdeviceptr Array;
  startDriver();
  DRIVER(cuMemAlloc(&Array, Count * sizeof(int)));
  return Array;
}

inline CUstream makeStream() {
  CUstream Stream;
  startDriver();
  DRIVER(cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING));
  return Stream;
}

template <typename Kernel> CUfunction functionOf(Kernel *Host) {
  CUfunction Function;
  CUDA(cudaGetFuncBySymbol(&Function, reinterpret_cast<const void *>(Host)));
  return Function;
}

/// Launches one block of a kernel that takes one pointer.
inline void launch(CUfunction Function, unsigned Threads, CUdeviceptr Array,
                   CUstream Stream = nullptr) {
  void *Arguments[] = {&Array};
  DRIVER(cuLaunchKernel(Function, 1, 1, 1, Threads, 1, 1, 0, Stream, Arguments,
                        nullptr));
}

#endif
