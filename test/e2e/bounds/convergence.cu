// Threads still meet at barriers and shuffles when only some of them have an
// access that looks out of bounds.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t barriers 2>&1 | FileCheck %s --check-prefix=BARRIERS
// RUN: not %t shuffles 2>&1 | FileCheck %s --check-prefix=SHUFFLES

#include "Scenario.h"

__global__ void addTiles(const int *In, int *Out, int Tiles, int Count) {
  __shared__ int Tile[64];
  int Sum = 0;
  for (int T = 0; T < Tiles; ++T) {
    int I = T * 64 + threadIdx.x;
    // BARRIERS: READ of size 4 at {{.*}} by thread (44,0,0)
    // BARRIERS: element 300 of 300
    // BARRIERS: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Tile[threadIdx.x] = I < Count ? In[I] : 0;
    __syncthreads();
    Sum += Tile[63 - threadIdx.x];
    __syncthreads();
  }
  Out[threadIdx.x] = Sum;
}

SCENARIO(barriers) {
  int *Out = zeros(64);
  addTiles<<<1, 64>>>(iota(300), Out, 5, 300 + Bug);
  EXPECT(sum(Out, 64) == triangle(300));
}

__global__ void addRows(const int *In, int *Out, int Rows, int Count) {
  int Total = 0;
  for (int Row = 0; Row < Rows; ++Row) {
    int I = Row * 32 + threadIdx.x;
    // SHUFFLES: READ of size 4 at {{.*}} by thread (12,0,0)
    // SHUFFLES: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    int Sum = I < Count ? In[I] : 0;
    for (int Distance = 16; Distance > 0; Distance /= 2)
      Sum += __shfl_xor_sync(~0U, Sum, Distance);
    Total += Sum;
  }
  Out[threadIdx.x] = Total;
}

SCENARIO(shuffles) {
  int *Out = zeros(32);
  addRows<<<1, 32>>>(iota(300), Out, 10, 300 + Bug);
  EXPECT(sum(Out, 32) == 32 * triangle(300));
}
