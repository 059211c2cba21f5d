// The program says what went unchecked.
// RUN: %compile-threads -O2 %s -o %t
// RUN: not %t smallLaunch 2>&1 | FileCheck %s --check-prefix=RACE -DBLOCK=100
// RUN: not %t lastBlock 2>&1 | FileCheck %s --check-prefix=RACE -DBLOCK=999
// RUN: not env CUDASAN_OPTIONS=sample_blocks=1 %t middleBlock 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RACE -DBLOCK=100
// RUN: %if gpu-device %{ %t middleBlock 2>&1 | FileCheck %s --check-prefix=SAMPLED %}
// RUN: %if cpu-device %{ not %t middleBlock 2>&1 | FileCheck %s --check-prefix=RACE -DBLOCK=100 %}
// RUN: env CUDASAN_OPTIONS=sample_blocks=1 %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNFOLLOWED --implicit-check-not=CudaSanitizer

// RACE: ERROR: CudaSanitizer: shared-race
// RACE: of block ([[BLOCK]],0,0)
// SAMPLED: checked 40 of 1000 blocks for races and barrier misuse (sample_blocks=31)

#include "Scenario.h"

__global__ void swap(int *Out, int RacyBlock) {
  __shared__ int Pair[2];
  Pair[threadIdx.x] = 1;
  __syncthreads();
  if (blockIdx.x == RacyBlock)
    Pair[threadIdx.x] = Out[1] + 1;
  atomicAdd(Out, Pair[1 - threadIdx.x]);
}

static void swapInEach(int Blocks, int RacyBlock) {
  int *Out = zeros(2);
  swap<<<Blocks, 2>>>(Out, RacyBlock);
  EXPECT(fetch(Out) == 2 * Blocks);
}

SCENARIO(smallLaunch) { swapInEach(256, Bug ? 100 : -1); }
SCENARIO(lastBlock) { swapInEach(1000, Bug ? 999 : -1); }
SCENARIO(middleBlock) { swapInEach(1000, Bug ? 100 : -1); }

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
