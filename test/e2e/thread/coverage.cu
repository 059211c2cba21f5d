// The program says what went unchecked.
// RUN: %compile-threads -O2 %s -o %t
// RUN: not %t smallLaunch 2>&1 | FileCheck %s --check-prefix=RACE -DBLOCK=777
// RUN: not %t laterLaunches 2>&1 | FileCheck %s --check-prefix=RACE -DBLOCK=50
// RUN: not %t lateIteration 2>&1 | FileCheck %s --check-prefix=RACE -DBLOCK=0
// RUN: %if gpu-device %{ not %t lastBlock 2>&1 | FileCheck %s --check-prefix=RACE -DBLOCK=199999 %}
// RUN: %if gpu-device %{ not env CUDASAN_OPTIONS=sample_blocks=1 %t middleBlock 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RACE -DBLOCK=100000 %}
// RUN: %if gpu-device %{ %t 2>&1 | FileCheck %s --check-prefix=SAMPLED %}
// RUN: env CUDASAN_OPTIONS=sample_blocks=1 %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNFOLLOWED --implicit-check-not=CudaSanitizer

// RACE: ERROR: CudaSanitizer: shared-race
// RACE: of block ([[BLOCK]],0,0)
// SAMPLED: checked {{[0-9]+}} of {{[0-9]+}} blocks for races and barrier misuse, 1 of them with long loops in part (sample_blocks=31)

#include "Scenario.h"

__global__ void swap(int *Out, int RacyBlock) {
  __shared__ int Words[64];
  Words[threadIdx.x] = 1;
  __syncthreads();
  if (blockIdx.x == RacyBlock)
    Words[threadIdx.x] = Out[1] + 1;
  atomicAdd(Out, Words[threadIdx.x ^ 1]);
}

static void swapInEach(int Blocks, int RacyBlock, int Threads = 2) {
  int *Out = zeros(2);
  swap<<<Blocks, Threads>>>(Out, RacyBlock);
  EXPECT(fetch(Out) == Threads * Blocks);
}

// The CPU device would check all these blocks, which takes long.
static int manyBlocks() {
  cudaDeviceProp Device;
  CUDA(cudaGetDeviceProperties(&Device, 0));
  return strstr(Device.name, "CPU") ? 2 : 200'000;
}

SCENARIO(smallLaunch) { swapInEach(1000, Bug ? 777 : -1); }
SCENARIO(lastBlock) { swapInEach(manyBlocks(), Bug ? 199'999 : -1); }
SCENARIO(middleBlock) { swapInEach(manyBlocks(), Bug ? 100'000 : -1); }

// After the thorough launches, each gets 32 of these blocks.
SCENARIO(laterLaunches) {
  for (int Launch = 0; Launch < 20; ++Launch)
    swapInEach(64, Bug && Launch >= 18 ? 50 : -1, 64);
}

__global__ void swapOften(int *Out, int Rounds, int FirstRacy) {
  __shared__ int Pair[2];
  int Sum = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    Pair[threadIdx.x] = Round;
    if (Round < FirstRacy)
      __syncthreads();
    Sum += Pair[1 - threadIdx.x] == Round;
    __syncthreads();
  }
  Out[threadIdx.x] = Sum;
}

SCENARIO(lateIteration) {
  int *Out = zeros(2);
  swapOften<<<1, 2>>>(Out, 2000, Bug ? 500 : 2000);
  EXPECT(sum(Out, 2) == 2 * 2000);
}

// UNFOLLOWED: CudaSanitizer: warning: cannot follow the synchronization of 2 checked blocks
__global__ void maybeWait(int *Out, int Waits) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = 1;
  asm volatile(
      "{ .reg .pred p; setp.ne.s32 p, %0, 0; @p bar.sync 0; }" ::"r"(Waits)
      : "memory");
  atomicAdd(Out, Tile[threadIdx.x ^ 32]);
}

SCENARIO(guardedBarrier) {
  int *Out = zeros(1);
  maybeWait<<<2, 64>>>(Out, 1);
  EXPECT(fetch(Out) == 2 * 64);
}
