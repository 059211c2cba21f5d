// What the real libraries read and write, as cuda-uninit sees it.
// REQUIRES: gpu-device, math-libraries
// RUN: %compile -O2 %s -lcublas -lcufft -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t chained 2>&1 | FileCheck %s --check-prefix=CHAINED
// RUN: not %t streamOrdered 2>&1 | FileCheck %s --check-prefix=ORDERED
// RUN: not %t transformed 2>&1 | FileCheck %s --check-prefix=TRANSFORMED
// RUN: not %t strictness 2>&1 | FileCheck %s --check-prefix=STRICTNESS

#include "Scenario.h"

// The linter also runs where the toolkit has neither.
#if __has_include(<cublas_v2.h>) && __has_include(<cufft.h>)
#include <cublas_v2.h>
#include <cufft.h>

constexpr int Order = 64, Count = Order * Order;

static float *fresh() {
  float *Data;
  CUDA(cudaMalloc(&Data, (Count + 1) * sizeof(float)));
  return Data;
}

// It is still running when the library is called.
__global__ void fillSlowly(float *Data) {
  for (const long long Start = clock64(); clock64() - Start < 10'000'000;) {
  }
  Data[blockIdx.x * Order + threadIdx.x] = 1;
}

static float *square(const float *A, float Beta, float *C) {
  cublasHandle_t Handle;
  const float One = 1;
  EXPECT(!cublasCreate(&Handle));
  EXPECT(!cublasSgemm(Handle, CUBLAS_OP_N, CUBLAS_OP_N, Order, Order, Order,
                      &One, A, Order, A, Order, &Beta, C, Order));
  return C;
}

SCENARIO(chained) {
  float *A = fresh();
  fillSlowly<<<Order, Order>>>(A);
  // CHAINED: READ of size 16384 at {{.*}} by cublasSgemm
  // CHAINED: C is read, and none of its elements has been written
  float *C = square(square(A, 0, fresh()), Bug, fresh());
  square(A, 1, C);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(streamOrdered) {
  float *A;
  CUDA(cudaMallocAsync(&A, Count * sizeof(float), cudaStreamLegacy));
  if (!Bug)
    fillSlowly<<<Order, Order>>>(A);
  // ORDERED: A is read, and none of its elements has been written
  square(A, 0, fresh());
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(transformed) {
  cudaStream_t Stream;
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  cufftHandle Plan;
  EXPECT(!cufftPlan1d(&Plan, Order, CUFFT_R2C, 1));
  EXPECT(!cufftSetStream(Plan, Stream));
  float *In = fresh(), *Out = fresh();
  fillSlowly<<<Order, Order, 0, Stream>>>(Bug ? Out : In);
  // TRANSFORMED: idata is read, and none of its elements has been written
  EXPECT(!cufftExecR2C(Plan, In, reinterpret_cast<cufftComplex *>(Out)));
  CUDA(cudaDeviceSynchronize());
}

__global__ void addByte(const char *Byte, int *Sum) { *Sum += *Byte; }

// In memory that a library may have written, one byte would be too little
// evidence.
SCENARIO(strictness) {
  float *A = fresh();
  CUDA(cudaMemset(A, 0, Count * sizeof(float) + !Bug));
  square(A, 0, fresh());
  // STRICTNESS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in addByte
  addByte<<<1, 1>>>(reinterpret_cast<char *>(A + Count), zeros(1));
  CUDA(cudaDeviceSynchronize());
}
#endif
