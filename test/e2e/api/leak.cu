// An allocation that is live at exit is reported, but only on request.
// RUN: %compile %level %s -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t leak 2>&1 | FileCheck %s
// RUN: %t leak 2>&1 | %passed

#include "Scenario.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

SCENARIO(leak) {
  CUDA(cudaFree(zeros(8)));
  int *Out;
  // CHECK: ERROR: CudaSanitizer: memory-leak
  // CHECK: SUMMARY: CudaSanitizer: memory-leak {{.*}}.cu:[[@LINE+1]] in leak(bool)
  CUDA(cudaMalloc(&Out, 32 * sizeof(int)));
  fill<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 32);
  if (!Bug)
    CUDA(cudaFree(Out));
}
