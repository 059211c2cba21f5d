// Threads that wait for each other, for other blocks or for the host get on.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t cooperative 2>&1 | FileCheck %s --check-prefix=COOPERATIVE

#include "Scenario.h"
#include <cooperative_groups.h>

__global__ void rotate(int *Values, int Rounds, int Count) {
  const cooperative_groups::grid_group Grid = cooperative_groups::this_grid();
  const int I = Grid.thread_rank();
  for (int Round = 0; Round < Rounds; ++Round) {
    // COOPERATIVE: READ of size 4 at {{.*}} by thread (63,0,0) of block (3,0,0)
    // COOPERATIVE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    const int Next = Values[(I + 1) % Count];
    Grid.sync();
    Values[I] = Next;
    Grid.sync();
  }
}

SCENARIO(cooperative) {
  int *Values = iota(256);
  int Rounds = 70, Count = 256 + Bug;
  void *Arguments[] = {&Values, &Rounds, &Count};
  CUDA(cudaLaunchCooperativeKernel((void *)rotate, 4, 64, Arguments));
  EXPECT(fetch(Values) == 70 && fetch(Values + 255) == 69);
  EXPECT(sum(Values, 256) == triangle(256));
}

__global__ void countBackwards(volatile int *Turn) {
  if (threadIdx.x != 0)
    return;
  while (*Turn != int(gridDim.x - 1 - blockIdx.x)) {
  }
  *Turn = *Turn + 1;
}

SCENARIO(laterBlocks) {
  int *Turn = zeros(1);
  countBackwards<<<16, 32>>>(Turn);
  EXPECT(fetch(Turn) == 16);
}

__global__ void answer(volatile int *Word) {
  *Word = 1;
  while (*Word != 2) {
  }
  *Word = 3;
}

SCENARIO(host) {
  int *Word;
  CUDA(cudaHostAlloc(&Word, sizeof(int), cudaHostAllocMapped));
  volatile int &Shared = *Word;
  Shared = 0;
  answer<<<1, 1>>>(Word);
  while (Shared != 1) {
  }
  Shared = 2;
  EXPECT(fetch(Word) == 3);
  CUDA(cudaFreeHost(Word));
}

// The idiom from before __syncwarp, which GPUs still run in step.
__global__ void reduceInStep(int *Out) {
  __shared__ volatile int Sums[64];
  const unsigned T = threadIdx.x;
  Sums[T] = T;
  __syncthreads();
  if (T >= 32)
    return;
  for (unsigned Distance = 32; Distance > 0; Distance /= 2)
    Sums[T] = Sums[T] + Sums[T + Distance];
  if (T == 0)
    *Out = Sums[0];
}

SCENARIO(warpSynchronous) {
  int *Out = zeros(1);
  reduceInStep<<<1, 64>>>(Out);
  EXPECT(fetch(Out) == triangle(64));
}
