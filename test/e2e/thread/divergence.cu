// One lane calls the runtime between two barriers, while the others of its warp
// run ahead. The kernel must still compute what it does unsanitized, whether
// ptxas compiles it or the driver does.
// REQUIRES: gpu-device
// RUN: %compile -fno-sanitize=cuda-address -fsanitize=cuda-thread -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDA_FORCE_PTX_JIT=1 %t 2>&1 | %passed

#include "Scenario.h"

__global__ void finishLast(int *Shares, unsigned *Tickets, int *Total) {
  __shared__ bool IsLast;
  if (threadIdx.x == 0)
    Shares[blockIdx.x] = blockIdx.x;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0)
    IsLast = atomicAdd(Tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (!IsLast)
    return;
  __threadfence();
  atomicAdd(Total, Shares[threadIdx.x]);
}

SCENARIO(lastBlock) {
  int *Total = zeros(1);
  finishLast<<<64, 64>>>(zeros(64), (unsigned *)zeros(1), Total);
  EXPECT(fetch(Total) == triangle(64));
}
