// One fault of each family, for the debugger's tests, which name its lines.

#include "Scenario.h"

__device__ int Counters[8];

__device__ void put(int *Out, int Index) {
  int Doubled = 2 * Index;
  Out[Index] = Doubled;
}

__global__ void fill(int *Out, int Extra) {
  int Index = blockIdx.x * blockDim.x + threadIdx.x;
  put(Out, Index == 70 ? Index + Extra : Index);
}

__global__ void stage(int *Out, int Extra) {
  __shared__ int Tile[32];
  int Slot = threadIdx.x + Extra;
  Tile[Slot] = Slot;
  __syncthreads();
  Out[threadIdx.x] = Tile[threadIdx.x] + Counters[0];
}

__global__ void branch(const int *In, int *Out) {
  int Lane = threadIdx.x;
  if (In[Lane] > 0)
    Out[Lane] = 1;
}

__global__ void clash(int *Out, int Writers) {
  __shared__ int Winner;
  int Lane = threadIdx.x;
  if (Lane < Writers)
    Winner = Lane;
  __syncthreads();
  Out[Lane] = Winner;
}

__global__ void diverge(int *Out, int Split) {
  int Lane = threadIdx.x;
  if (Lane < Split) {
    __syncthreads();
    Out[Lane] = 1;
  } else {
    Out[Lane] = 2;
    __syncthreads();
  }
}

SCENARIO(overflow) {
  // A size at which the driver would give up a core dump.
  zeros((1 << 20) + 1);
  int *Out = zeros(96);
  fill<<<3, 32>>>(Out, Bug ? 26 : 0);
  EXPECT(sum(Out, 96) == 2 * triangle(96));
}

SCENARIO(crowd) {
  int *Out = zeros(96);
  fill<<<Bug ? 64 : 3, 32>>>(Out, 0);
  EXPECT(sum(Out, 96) == 2 * triangle(96));
}

SCENARIO(wild) {
  int *Out = zeros(32);
  fill<<<1, 32>>>(Bug ? reinterpret_cast<int *>(0x123456789000) : Out, 0);
  EXPECT(sum(Out, 32) == 2 * triangle(32));
}

SCENARIO(tile) {
  int *Out = zeros(32);
  stage<<<1, 32>>>(Out, Bug);
  EXPECT(sum(Out, 32) == triangle(32));
}

SCENARIO(unwritten) {
  int *In, *Out = zeros(4);
  CUDA(cudaMalloc(&In, 4 * sizeof(int)));
  CUDA(cudaMemset(In, 1, (4 - Bug) * sizeof(int)));
  branch<<<1, 4>>>(In, Out);
  EXPECT(sum(Out, 4) == 4);
}

SCENARIO(race) {
  int *Out = zeros(2);
  clash<<<1, 2>>>(Out, 1 + Bug);
  EXPECT(sum(Out, 2) == 0);
}

SCENARIO(barrier) {
  int *Out = zeros(64);
  diverge<<<1, 64>>>(Out, Bug ? 32 : 64);
  EXPECT(sum(Out, 64) == 64);
}

SCENARIO(copy) {
  int *Out = zeros(4);
  CUDA(cudaMemset(Out, 0, 16 + Bug));
}
