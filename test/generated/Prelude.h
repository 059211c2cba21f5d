// The little of CUDA that generated programs need. They are built with
// -nocudainc, since the toolkit's headers take seconds to parse.

#ifndef CUDASAN_TEST_GENERATED_PRELUDE_H
#define CUDASAN_TEST_GENERATED_PRELUDE_H

// The toolkit's headers define __device__ and its kin only for nvcc.
#define __CUDACC__
#include <cuda_runtime_api.h>
#undef __CUDACC__

#include <__clang_cuda_builtin_vars.h>
#include <initializer_list>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Clang turns <<<...>>> into a call to this.
extern "C" unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block,
                                                size_t SharedBytes = 0,
                                                void *Stream = nullptr);

#define INLINE __device__ __forceinline__
#define NOINLINE __device__ __attribute__((noinline))

inline void require(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  fprintf(stderr, "error: %s\n", cudaGetErrorString(Status));
  exit(2);
}

inline void *allocate(size_t Size) {
  void *Memory;
  require(cudaMalloc(&Memory, Size));
  return Memory;
}

#endif // CUDASAN_TEST_GENERATED_PRELUDE_H
