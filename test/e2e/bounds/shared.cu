// Each shared array has its own bounds, as does dynamic shared memory.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t intoNeighbour 2>&1 | FileCheck %s --check-prefix=INTO-NEIGHBOUR
// RUN: not %t underflow 2>&1 | FileCheck %s --check-prefix=UNDERFLOW
// RUN: not %t atomicUpdate 2>&1 | FileCheck %s --check-prefix=ATOMIC-UPDATE
// RUN: not %t dynamic 2>&1 | FileCheck %s --check-prefix=DYNAMIC

#include "Scenario.h"

__global__ void pairUp(int *Out, int Shift) {
  __shared__ int Keys[32], Values[32];
  Values[threadIdx.x] = 2;
  // INTO-NEIGHBOUR: WRITE of size 4 at {{.*}} by thread (31,0,0)
  // INTO-NEIGHBOUR: is 0 bytes after the 128-byte shared variable 'Keys'{{.*}}: element 32 of 32
  // INTO-NEIGHBOUR: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Keys[threadIdx.x + Shift] = 1;
  __syncthreads();
  Out[threadIdx.x] = Keys[31 - threadIdx.x] + Values[31 - threadIdx.x];
}

SCENARIO(intoNeighbour) {
  int *Out = zeros(32);
  pairUp<<<1, 32>>>(Out, Bug);
  EXPECT(sum(Out, 32) == 96);
}

__global__ void shiftRight(int *Data, int First) {
  __shared__ int Tile[32];
  int I = threadIdx.x;
  Tile[I] = Data[I];
  __syncthreads();
  if (I < First)
    return;
  // UNDERFLOW: READ of size 4 at {{.*}} by thread (0,0,0)
  // UNDERFLOW: is 4 bytes before the 128-byte shared variable 'Tile'
  // UNDERFLOW: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Data[I] = Tile[I - 1];
}

SCENARIO(underflow) {
  int *Data = iota(32);
  shiftRight<<<1, 32>>>(Data, Bug ? 0 : 1);
  EXPECT(sum(Data, 32) == triangle(31));
}

__global__ void histogram(int *Out, unsigned Modulus) {
  __shared__ int Bins[8];
  if (threadIdx.x < 8)
    Bins[threadIdx.x] = 0;
  __syncthreads();
  // ATOMIC-UPDATE: is 0 bytes after the 32-byte shared variable 'Bins'
  // ATOMIC-UPDATE: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(&Bins[threadIdx.x % Modulus], 1);
  __syncthreads();
  if (threadIdx.x < 8)
    Out[threadIdx.x] = Bins[threadIdx.x];
}

SCENARIO(atomicUpdate) {
  int *Out = zeros(8);
  histogram<<<1, 64>>>(Out, 8 + Bug);
  EXPECT(sum(Out, 8) == 64);
}

extern __shared__ int Scratch[];

__global__ void reverse(int *Data) {
  // DYNAMIC: WRITE of size 4 at {{.*}} by thread (31,0,0)
  // DYNAMIC: is 0 bytes after the 124-byte dynamic shared memory
  // DYNAMIC: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Scratch[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x] = Scratch[blockDim.x - 1 - threadIdx.x];
}

// The bound is that of each launch.
SCENARIO(dynamic) {
  int *Data = iota(32);
  reverse<<<1, 2, 2 * sizeof(int)>>>(Data);
  reverse<<<1, 32, (32 - Bug) * sizeof(int)>>>(Data);
  EXPECT(fetch(Data) == 31 && fetch(Data + 31) == 1);
}
