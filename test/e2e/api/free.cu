// Freeing what is not a live allocation is reported at the call.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: not %t hostPointer 2>&1 | FileCheck %s --check-prefix=HOST-POINTER

#include "Scenario.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

static void use(int *Array) {
  fill<<<1, 32>>>(Array);
  EXPECT(sum(Array, 32) == 32);
}

SCENARIO(twice) {
  int *Array;
  CUDA(cudaMalloc(&Array, 32 * sizeof(int)));
  use(Array);
  CUDA(cudaFree(Array));
  // TWICE: ERROR: CudaSanitizer: double-free
  // TWICE: freed by cudaFree here:
  // TWICE-NEXT: #0 twice(bool) {{.*}}.cu:[[@LINE-3]]{{$}}
  // TWICE: allocated by cudaMalloc here:
  // TWICE-NEXT: #0 twice(bool) {{.*}}.cu:[[@LINE-7]]{{$}}
  // TWICE: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+1]] in twice(bool)
  CUDA(cudaFree(Bug ? Array : nullptr));
}

SCENARIO(interior) {
  int *Array = zeros(32);
  use(Array);
  // INTERIOR: is 4 bytes inside the 128-byte region
  // INTERIOR: SUMMARY: CudaSanitizer: invalid-free {{.*}}.cu:[[@LINE+1]] in interior(bool)
  CUDA(cudaFree(Array + Bug));
}

SCENARIO(hostPointer) {
  int Host[32];
  int *Device = zeros(32);
  use(Device);
  // HOST-POINTER: SUMMARY: CudaSanitizer: invalid-free {{.*}}.cu:[[@LINE+1]] in hostPointer(bool)
  CUDA(cudaFree(Bug ? Host : Device));
}
