// A kernel that only just launches unsanitized still launches, and is checked.
// Register counts are those of an optimized build.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t registers 2>&1 | FileCheck %s --check-prefix=REGISTERS
// RUN: not %t staticShared 2>&1 | FileCheck %s --check-prefix=STATIC-SHARED
// RUN: not %t dynamicShared 2>&1 | FileCheck %s --check-prefix=DYNAMIC-SHARED

#include "Scenario.h"

constexpr int Threads = 1024;

// Unsanitized, this takes nearly all of the 64 registers that a thread in a
// block of 1024 can have. It has no launch bounds to hold the compiler to that.
constexpr int Accumulators = 52;

__global__ void accumulate(const volatile int *In, int *Out, int Rounds) {
  int Sums[Accumulators] = {};
#pragma unroll 1
  for (int Round = 0; Round < Rounds; ++Round) {
#pragma unroll
    for (int I = 0; I < Accumulators; ++I)
      Sums[I] = 2 * Sums[I] + In[Round * Accumulators + I];
  }
  int Total = 0;
#pragma unroll
  for (int I = 0; I < Accumulators; ++I)
    Total += Sums[I] ^ I;
  // REGISTERS: by thread (1023,0,0)
  // REGISTERS: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = Total;
}

SCENARIO(registers) {
  int *Out = zeros(Threads - Bug);
  accumulate<<<1, Threads>>>(iota(2 * Accumulators), Out, 2);
  int Total = 0;
  for (int I = 0; I < Accumulators; ++I)
    Total += (2 * I + Accumulators + I) ^ I;
  EXPECT(sum(Out, Threads) == Threads * Total);
}

constexpr int SharedBytes = 48 * 1024, Words = SharedBytes / sizeof(int);

__device__ __noinline__ int fillAndRead(int *Tile, int Count) {
  for (int I = threadIdx.x; I < Count; I += Threads) {
    // STATIC-SHARED: is 0 bytes after the 49152-byte shared variable 'Tile'
    // STATIC-SHARED: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
    // DYNAMIC-SHARED: is 0 bytes after the 49152-byte dynamic shared memory
    // DYNAMIC-SHARED: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Tile[I] = 1;
  }
  __syncthreads();
  return Tile[Words - 1 - threadIdx.x];
}

__global__ void useStatic(int *Out, int Count) {
  __shared__ int Tile[Words];
  Out[threadIdx.x] = fillAndRead(Tile, Count);
}

SCENARIO(staticShared) {
  int *Out = zeros(Threads);
  useStatic<<<1, Threads>>>(Out, Words + Bug);
  EXPECT(sum(Out, Threads) == Threads);
}

extern __shared__ int Scratch[];

__global__ void useDynamic(int *Out, int Count) {
  Out[threadIdx.x] = fillAndRead(Scratch, Count);
}

SCENARIO(dynamicShared) {
  int *Out = zeros(Threads);
  useDynamic<<<1, Threads, SharedBytes>>>(Out, Words + Bug);
  EXPECT(sum(Out, Threads) == Threads);
}
