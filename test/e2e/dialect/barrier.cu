// Shared objects whose constructors and destructors do nothing.
// RUN: %nvcc-compile %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t sharedBarrier 2>&1 | FileCheck %s

#include "Scenario.h"

#include <cuda/barrier>

#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void reverse(int *Data, int Last) {
  __shared__ cuda::barrier<cuda::thread_scope_block> Barrier;
  __shared__ int Tile[64];
  if (threadIdx.x == 0)
    init(&Barrier, blockDim.x);
  __syncthreads();
  Tile[threadIdx.x] = Data[threadIdx.x];
  Barrier.arrive_and_wait();
  // CHECK: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Data[threadIdx.x] = Tile[Last - threadIdx.x];
}

SCENARIO(sharedBarrier) {
  int *Data = iota(64);
  reverse<<<1, 64>>>(Data, 63 + Bug);
  EXPECT(fetch(Data) == 63 && sum(Data, 64) == triangle(64));
}
