// printf, assert, trap and malloc work in kernels.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: %t prints 2>&1 | FileCheck %s --check-prefix=PRINTS
// RUN: not %t asserts 2>&1 | FileCheck %s --check-prefix=ASSERTS
// RUN: not %t traps 2>&1 | FileCheck %s --check-prefix=TRAPS

#include "Scenario.h"
#include <cassert>

__global__ void greet(unsigned Speaker, float Half) {
  // PRINTS: {{^}}x -0.50 5 [ ab] 10000000000 100%{{$}}
  if (threadIdx.x == Speaker)
    printf("%c %.2f %u [%3s] %llx 100%%\n", 'x', -Half, threadIdx.x, "ab",
           1ULL << 40);
}

SCENARIO(prints) {
  greet<<<1, 8>>>(Bug ? 5 : 8, 0.5F);
  CUDA(cudaDeviceSynchronize());
}

__global__ void check(unsigned Limit) {
  // ASSERTS: system-calls.cu:[[@LINE+2]]: void check(unsigned int): block: [1,0,0], thread: [7,0,0] Assertion `blockIdx.x + threadIdx.x < Limit` failed.
  // ASSERTS: cudaErrorAssert
  assert(blockIdx.x + threadIdx.x < Limit);
}

SCENARIO(asserts) {
  check<<<2, 8>>>(9 - Bug);
  CUDA(cudaDeviceSynchronize());
}

// TRAPS: cudaErrorLaunchFailure
__global__ void stop(unsigned Thread) {
  if (threadIdx.x == Thread)
    __trap();
  __syncthreads();
}

SCENARIO(traps) {
  stop<<<1, 64>>>(64 - Bug);
  CUDA(cudaDeviceSynchronize());
}

__global__ void swapThroughHeap(int *Out) {
  __shared__ int *Cells[64];
  int *Own = Cells[threadIdx.x] = (int *)malloc(sizeof(int));
  *Own = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = *Cells[63 - threadIdx.x];
  __syncthreads();
  free(Own);
}

__global__ void allocateTooMuch(void **Out) { *Out = malloc(size_t(1) << 30); }

SCENARIO(allocates) {
  int *Out = zeros(64);
  swapThroughHeap<<<1, 64>>>(Out);
  EXPECT(fetch(Out) == 63 && sum(Out, 64) == triangle(64));
  allocateTooMuch<<<1, 1>>>((void **)Out);
  EXPECT(fetch(Out) == 0 && fetch(Out + 1) == 0);
}
