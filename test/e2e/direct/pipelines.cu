// A ring of asynchronous copies in inline PTX runs directly, although its
// accesses are masked and its addresses are integers.
// RUN: %compile --offload-arch=sm_90 -O2 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=verbosity=2 %t 2>&1 | FileCheck %s --check-prefix=COUNT --implicit-check-not='not direct'
// RUN: not %t mask 2>&1 | FileCheck %s --check-prefix=MASK
// RUN: not %t stages 2>&1 | FileCheck %s --check-prefix=STAGES

// COUNT: [[#LAUNCHES:]] checked launches
// COUNT: [[#LAUNCHES]] of the launches were direct

#include "Scenario.h"

constexpr int Threads = 32, Stages = 3, RingBytes = Stages * Threads * 4;

__global__ void addTiles(const int *In, int Count, int Tiles, int *Out) {
  extern __shared__ int Ring[];
  const unsigned Own = __cvta_generic_to_shared(Ring + threadIdx.x);
  int Sum = 0;
#pragma unroll 1
  for (int Tile = 0, Stage = 0; Tile < Tiles; ++Tile) {
    const int I = Tile * Threads + threadIdx.x;
    // MASK: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
    // STAGES: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
                 "cp.async.wait_all;" ::"r"(Own + Stage * Threads * 4),
                 "l"(In + I), "r"(I < Count ? 4 : 0)
                 : "memory");
    Sum += Ring[Stage * Threads + threadIdx.x];
    Stage = Stage + 1 == Stages ? 0 : Stage + 1;
  }
  Out[threadIdx.x] = Sum;
}

SCENARIO(mask) {
  int *Out = zeros(Threads);
  addTiles<<<1, Threads, RingBytes>>>(iota(200), 200 + Bug, 7, Out);
  EXPECT(sum(Out, Threads) == triangle(200));
}

SCENARIO(stages) {
  int *Out = zeros(Threads);
  addTiles<<<1, Threads, RingBytes - 4 * Bug>>>(iota(200), 200, 7, Out);
  EXPECT(sum(Out, Threads) == triangle(200));
}
