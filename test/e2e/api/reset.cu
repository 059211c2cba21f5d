// cudaDeviceReset loses no report, and checking starts afresh after it.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t before 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: not %t after 2>&1 | FileCheck %s --check-prefix=AFTER
// RUN: not %t poolOutlives 2>&1 | FileCheck %s --check-prefix=AFTER
// RUN: not %t poolFreedAfterwards 2>&1 | FileCheck %s --check-prefix=FREED

#include "Scenario.h"

__global__ void fill(int *Out) {
  // BEFORE: element 8 of 8
  // BEFORE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+4]]:
  // FREED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+3]]:
  // AFTER: element 64 of 64
  // AFTER: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

SCENARIO(before) {
  fill<<<1, 8 + Bug>>>(zeros(8));
  CUDA(cudaDeviceReset());
}

// The new allocation is likely to get the address of the old, smaller one.
SCENARIO(after) {
  int *Old = zeros(8);
  fill<<<1, 8>>>(Old);
  EXPECT(sum(Old, 8) == 8);
  CUDA(cudaFree(zeros(8)));
  CUDA(cudaDeviceReset());
  int *New = zeros(64);
  fill<<<1, 64 + Bug>>>(New);
  EXPECT(sum(New, 64) == 64);
  CUDA(cudaFree(New));
}

static int *survivor() {
  int *Pooled;
  CUDA(cudaMallocAsync(&Pooled, 64 * sizeof(int), nullptr));
  CUDA(cudaMemsetAsync(Pooled, 0, 64 * sizeof(int)));
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaDeviceReset());
  return Pooled;
}

SCENARIO(poolOutlives) {
  int *Pooled = survivor();
  fill<<<1, 64 + Bug>>>(Pooled);
  EXPECT(sum(Pooled, 64) == 64);
  CUDA(cudaFree(Pooled));
}

SCENARIO(poolFreedAfterwards) {
  int *Pooled = survivor();
  fill<<<1, 64>>>(Pooled);
  CUDA(cudaFreeAsync(Pooled, nullptr));
  if (Bug)
    fill<<<1, 64>>>(Pooled);
  CUDA(cudaDeviceSynchronize());
}
