// The blocks of a cluster share their shared memory, and need its barrier.
// REQUIRES: gpu-device
// RUN: %compile-threads --offload-arch=sm_90 -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t readTooEarly 2>&1 | FileCheck %s -DKERNEL=swapTiles
// RUN: not %t overwriteTooEarly 2>&1 | FileCheck %s -DKERNEL=swapTiles
// RUN: not %t countBeforeClearing 2>&1 | FileCheck %s -DKERNEL=countTogether

// CHECK: SUMMARY: CudaSanitizer: shared-race {{.*}} in [[KERNEL]]

#include "Scenario.h"

__device__ int *inBlock(int *Own, unsigned Rank) {
  return static_cast<int *>(__cluster_map_shared_rank(Own, Rank));
}

__device__ void meet(bool AsCluster = true) {
  if (AsCluster)
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  else
    __syncthreads();
}

template <class... Parameters, class... Arguments>
static void launch(void (*Kernel)(Parameters...), unsigned Blocks,
                   unsigned InCluster, Arguments... Given) {
  cudaLaunchAttribute Cluster = {};
  Cluster.id = cudaLaunchAttributeClusterDimension;
  Cluster.val.clusterDim = {InCluster, 1, 1};
  const cudaLaunchConfig_t Config = {dim3(Blocks), dim3(64), 0,
                                     nullptr,      &Cluster, 1};
  CUDA(cudaLaunchKernelEx(&Config, Kernel, Given...));
}

__global__ void swapTiles(int *Out, bool WaitsToRead, bool WaitsToWrite) {
  __shared__ int Tile[64];
  const int *Other = inBlock(Tile, 1 - blockIdx.x % 2);
  Tile[threadIdx.x] = 0;
  meet();
  int Sum = 0;
  for (int Round = 1; Round < 4; ++Round) {
    Tile[threadIdx.x] = Round;
    meet(WaitsToRead);
    Sum += Other[63 - threadIdx.x];
    meet(WaitsToWrite);
  }
  meet();
  Out[blockIdx.x * 64 + threadIdx.x] = Sum;
}

static void swapAll(bool WaitsToRead, bool WaitsToWrite) {
  int *Out = zeros(6 * 64);
  launch(swapTiles, 6, 2, Out, WaitsToRead, WaitsToWrite);
  EXPECT(sum(Out, 6 * 64) == 6 * 6 * 64);
}

SCENARIO(readTooEarly) { swapAll(!Bug, true); }
SCENARIO(overwriteTooEarly) { swapAll(true, !Bug); }

__global__ void countTogether(int *Out, bool Bug) {
  __shared__ int Count;
  meet();
  if (threadIdx.x == 0)
    Count = 0;
  meet(!Bug);
  atomicAdd(inBlock(&Count, threadIdx.x % 4), 1);
  meet();
  if (threadIdx.x == 0)
    Out[blockIdx.x] = Count;
}

SCENARIO(countBeforeClearing) {
  int *Out = zeros(8);
  launch(countTogether, 8, 4, Out, Bug);
  EXPECT(sum(Out, 8) == 8 * 64);
}
