// A program that takes all of the device's memory gets it, the quarantine's and
// the redzone's share too, and stays checked.
// RUN: %compile -O2 %s -o %t
// RUN: env CUDASAN_CPU_MEMORY_MB=1000 %t 2>&1 | FileCheck %s
// RUN: env CUDASAN_CPU_MEMORY_MB=1000 CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | FileCheck %s
// RUN: env CUDASAN_CPU_MEMORY_MB=1000 not %t everything 2>&1 | FileCheck %s --check-prefix=BUG

// It would starve the tests that run beside it on a GPU.
// REQUIRES: cpu-device || whole-gpu

#include "Scenario.h"

// CHECK: warning: memory is short, so some allocations have no redzone
// CHECK: passed

__global__ void set(char *Bytes, size_t Index) {
  // BUG: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Bytes[Index] = 1;
}

SCENARIO(everything) {
  constexpr size_t Page = 2 << 20;
  set<<<1, 1>>>((char *)zeros(1), 0);
  char *Block, *Last = nullptr;
  CUDA(cudaMalloc(&Block, 32 * Page));
  CUDA(cudaFree(Block));

  size_t LastSize = 0, Free, Total;
  while (cudaMalloc(&Block, 256 * Page) == cudaSuccess) {
  }
  // The largest size that fits leaves no room for a redzone.
  for (LastSize = 256 * Page; cudaMalloc(&Last, LastSize) != cudaSuccess;)
    LastSize -= Page;
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
  CUDA(cudaMemGetInfo(&Free, &Total));
  EXPECT(Free < 16 * Page);

  set<<<1, 1>>>(Last, LastSize - 1 + Bug);
  CUDA(cudaDeviceSynchronize());
}
