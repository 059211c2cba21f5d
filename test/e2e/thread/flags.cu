// Each check can be on alone, and a race can be survived.
// RUN: %compile -fno-sanitize=all -fsanitize=cuda-race -O2 %s -o %t.race
// RUN: %t.race 2>&1 | %passed
// RUN: not %t.race race 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %t.race divergence 2>&1 | %passed
// RUN: %compile -fno-sanitize=all -fsanitize=cuda-sync -O2 %s -o %t.sync
// RUN: %t.sync race 2>&1 | %passed
// RUN: not %t.sync divergence 2>&1 | FileCheck %s --check-prefix=SYNC
// RUN: %compile-threads -fsanitize-recover=all -O2 %s -o %t.recover
// RUN: %t.recover 2>&1 | %passed
// RUN: not %t.recover race 2>&1 | FileCheck %s --check-prefix=RACE --implicit-check-not=SUMMARY
// RUN: not %t.recover race 2>/dev/null | %passed
// RUN: not %t.recover overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW --implicit-check-not=SUMMARY

#include "Scenario.h"

__global__ void store(int *Out, int Mask) {
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow
  // RACE: SUMMARY: CudaSanitizer: global-race {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x & Mask] = threadIdx.x;
}

SCENARIO(race) {
  int *Out = zeros(64);
  for (int Launch = 0; Launch < 3; ++Launch)
    store<<<1, 64>>>(Out, Bug ? 31 : 63);
  EXPECT(fetch(Out + 1) % 32 == 1);
}

SCENARIO(overflow) {
  int *Out = zeros(64 - Bug);
  store<<<1, 64>>>(Out, 63);
  EXPECT(sum(Out, 63) == triangle(63));
}

__global__ void branch(int *Out, int Limit) {
  // SYNC: SUMMARY: CudaSanitizer: barrier-divergence
  if (threadIdx.x < Limit) {
    __syncthreads();
    Out[threadIdx.x] = 1;
  } else {
    __syncthreads();
  }
}

SCENARIO(divergence) {
  int *Out = zeros(64);
  branch<<<1, 64>>>(Out, Bug ? 32 : 64);
  EXPECT(sum(Out, 32) == 32);
}
