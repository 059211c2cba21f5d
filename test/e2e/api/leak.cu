// An allocation that is live at exit is reported, but only on request.
// RUN: %compile %level %s -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t leak 2>&1 | FileCheck %s
// RUN: %t leak 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t beforeReset 2>&1 | FileCheck %s --check-prefix=RESET
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t heapBeforeReset 2>&1 | FileCheck %s --check-prefix=HEAP
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t poolAcrossReset 2>&1 | FileCheck %s --check-prefix=POOL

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

SCENARIO(beforeReset) {
  int *Out;
  // RESET: SUMMARY: CudaSanitizer: memory-leak {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaMalloc(&Out, 32 * sizeof(int)));
  fill<<<1, 32>>>(Out);
  if (!Bug)
    CUDA(cudaFree(Out));
  CUDA(cudaDeviceReset());
}

__global__ void borrow(bool Keeps) {
  // HEAP: SUMMARY: CudaSanitizer: memory-leak {{.*}}.cu:[[@LINE+1]]
  void *Block = malloc(8);
  if (!Keeps)
    free(Block);
}

SCENARIO(heapBeforeReset) {
  borrow<<<1, 1>>>(Bug);
  CUDA(cudaDeviceReset());
}

// A reset does not free it, so the program still can.
SCENARIO(poolAcrossReset) {
  int *Out;
  // POOL: SUMMARY: CudaSanitizer: memory-leak {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaMallocAsync(&Out, 32 * sizeof(int), nullptr));
  CUDA(cudaDeviceReset());
  fill<<<1, 32>>>(Out);
  if (!Bug)
    CUDA(cudaFreeAsync(Out, nullptr));
}
