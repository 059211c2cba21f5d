// As much of CUDA as the tests of device code need.

#ifndef CUDASAN_TEST_PASSES_INPUTS_CUDA_H
#define CUDASAN_TEST_PASSES_INPUTS_CUDA_H

#include <__clang_cuda_builtin_vars.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#endif // CUDASAN_TEST_PASSES_INPUTS_CUDA_H
