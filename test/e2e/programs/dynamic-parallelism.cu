// A kernel that another kernel launches is checked.
// REQUIRES: gpu-device
// RUN: %compile %level -fgpu-rdc %s -lcudadevrt -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED

#include "Scenario.h"

__global__ void child(int *Out) {
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
  // FREED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

// NOLINTNEXTLINE(modernize-use-nullptr): the launch has a default stream of 0.
__global__ void parent(int *Out, int Threads) { child<<<1, Threads>>>(Out); }

SCENARIO(overflow) {
  int *Out = zeros(32);
  parent<<<1, 1>>>(Out, 32 + Bug);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(freed) {
  int *Out = zeros(32);
  if (Bug)
    CUDA(cudaFree(Out));
  parent<<<1, 1>>>(Out, 32);
  EXPECT(sum(Out, 32) == 32);
}
