// Attributes that plain Clang drops.
// REQUIRES: gpu-device
// RUN: %nvcc-compile %s -o %t
// RUN: %t 2>&1 | %passed

#include "Scenario.h"

#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) readNeighbour(int *Out) {
  __shared__ int Own;
  const auto Cluster = cooperative_groups::this_cluster();
  Own = int(blockIdx.x);
  Cluster.sync();
  Out[blockIdx.x] = *Cluster.map_shared_rank(&Own, Cluster.block_rank() ^ 1);
  Cluster.sync();
}

SCENARIO(clusters) {
  int *Out = zeros(4);
  readNeighbour<<<4, 1>>>(Out);
  EXPECT(fetch(Out) == 1 && fetch(Out + 3) == 2);
}

__global__ void __maxnreg__(32) mix(int *Data) {
  int Held[48];
#pragma unroll
  for (int I = 0; I < 48; ++I)
    Held[I] = Data[I];
  __syncthreads();
#pragma unroll
  for (int I = 0; I < 48; ++I)
    Data[I] = Held[47 - I];
}

SCENARIO(registerLimit) {
  cudaFuncAttributes Attributes;
  CUDA(cudaFuncGetAttributes(&Attributes, mix));
  EXPECT(Attributes.numRegs <= 32);
  int *Data = iota(48);
  mix<<<1, 1>>>(Data);
  EXPECT(fetch(Data) == 47);
}

struct Parameters {
  int Values[16];
};

__global__ void locate(int *Out, const __grid_constant__ Parameters P) {
  *Out = __isGridConstant(&P) ? P.Values[*Out] : -1;
}

SCENARIO(gridConstant) {
  int *Out = zeros(1);
  locate<<<1, 1>>>(Out, {{5}});
  EXPECT(fetch(Out) == 5);
}
