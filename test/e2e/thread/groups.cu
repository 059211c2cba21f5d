// The synchronization of cooperative groups and libcu++.
// RUN: %compile-threads --offload-arch=sm_90 %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t tiles 2>&1 | FileCheck %s --check-prefix=SHARED -DNAME=InTile
// RUN: not %t arriveAndWait 2>&1 | FileCheck %s --check-prefix=SHARED -DNAME=Phased
// RUN: not %t copyGroups 2>&1 | FileCheck %s --check-prefixes=COPY,SHARED -DNAME=Stages
// RUN: not %t copyThenBarrier 2>&1 | FileCheck %s --check-prefixes=COPY,SHARED -DNAME=Landed
// RUN: not %t grid 2>&1 | FileCheck %s --check-prefix=GRID

// COPY: asynchronous WRITE of size 4
// SHARED: '[[NAME]]'
// SHARED: SUMMARY: CudaSanitizer: shared-race

#include "Scenario.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>
#include <cuda_pipeline_primitives.h>

namespace cg = cooperative_groups;

__global__ void swapInTile(int *Out, int Distance) {
  __shared__ int InTile[64];
  const auto Tile = cg::tiled_partition<8>(cg::this_thread_block());
  InTile[threadIdx.x] = 1;
  Tile.sync();
  Out[threadIdx.x] =
      cg::reduce(Tile, InTile[threadIdx.x ^ Distance], cg::plus<int>());
}

SCENARIO(tiles) {
  int *Out = zeros(64);
  swapInTile<<<1, 64>>>(Out, Bug ? 8 : 4);
  EXPECT(sum(Out, 64) == 8 * 64);
}

// A tile of several warps has a barrier made of atomics.
__global__ void swapInLargeTile(int *Out) {
  __shared__ int Words[128];
  const auto Tile = cg::tiled_partition<64>(cg::this_thread_block());
  Words[threadIdx.x] = 1;
  Tile.sync();
  for (int Round = 0; Round < 2; ++Round)
    Out[threadIdx.x] =
        cg::reduce(Tile, Words[threadIdx.x ^ 32], cg::plus<int>());
}

SCENARIO(largeTiles) {
  int *Out = zeros(128);
  swapInLargeTile<<<1, 128>>>(Out);
  EXPECT(sum(Out, 128) == 64 * 128);
}

using Barrier = cuda::barrier<cuda::thread_scope_block>;

__global__ void inPhases(int *Out, bool Bug) {
  __shared__ int Phased[64];
  alignas(Barrier) __shared__ char Storage[sizeof(Barrier)];
  auto &Bar = *reinterpret_cast<Barrier *>(Storage);
  if (threadIdx.x == 0)
    init(&Bar, 64);
  __syncthreads();
  for (int Round = 0; Round < 6; ++Round) {
    if (!Bug)
      Phased[threadIdx.x] = Round;
    auto Token = Bar.arrive();
    if (Bug)
      Phased[threadIdx.x] = Round;
    // NOLINTNEXTLINE(performance-move-const-arg): wait takes an rvalue.
    Bar.wait(std::move(Token));
    Out[threadIdx.x] += Phased[threadIdx.x ^ 32];
    Bar.arrive_and_wait();
  }
}

SCENARIO(arriveAndWait) {
  int *Out = zeros(64);
  inPhases<<<1, 64>>>(Out, Bug);
  EXPECT(sum(Out, 64) == 64 * triangle(6));
}

__global__ void readStage(const int *In, int *Out, int Stage) {
  __shared__ int Stages[2][32];
  for (auto &To : Stages) {
    __pipeline_memcpy_async(&To[threadIdx.x], &In[threadIdx.x], sizeof(int));
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  Out[threadIdx.x] = Stages[Stage][threadIdx.x];
  __pipeline_wait_prior(0);
}

SCENARIO(copyGroups) {
  int *Out = zeros(32);
  readStage<<<1, 32>>>(iota(32), Out, Bug);
  EXPECT(sum(Out, 32) == triangle(32));
}

__global__ void readOthersCopy(const int *In, int *Out, bool Bug) {
  __shared__ int Landed[64];
  __pipeline_memcpy_async(&Landed[threadIdx.x], &In[threadIdx.x], sizeof(int));
  __pipeline_commit();
  if (Bug)
    __syncthreads();
  __pipeline_wait_prior(0);
  if (!Bug)
    __syncthreads();
  Out[threadIdx.x] = Landed[threadIdx.x ^ 32];
}

SCENARIO(copyThenBarrier) {
  int *Out = zeros(64);
  readOthersCopy<<<1, 64>>>(iota(64), Out, Bug);
  EXPECT(sum(Out, 64) == triangle(64));
}

__global__ void copyWithBarrier(const int *In, int *Out) {
  __shared__ int Words[64];
  alignas(Barrier) __shared__ char Storage[sizeof(Barrier)];
  auto &Bar = *reinterpret_cast<Barrier *>(Storage);
  if (threadIdx.x == 0)
    init(&Bar, 64);
  __syncthreads();
  for (int Round = 0; Round < 3; ++Round) {
    cuda::memcpy_async(cg::this_thread_block(), Words, In, sizeof Words, Bar);
    Bar.arrive_and_wait();
    Out[threadIdx.x] += Words[threadIdx.x ^ 32];
    Bar.arrive_and_wait();
  }
}

SCENARIO(copySignalsBarrier) {
  int *Out = zeros(64);
  copyWithBarrier<<<1, 64>>>(iota(64), Out);
  EXPECT(sum(Out, 64) == 3 * triangle(64));
}

__global__ void passAround(int *Ring, bool Bug) {
  const cg::grid_group Grid = cg::this_grid();
  for (int Round = 0; Round < 5; ++Round) {
    // GRID: SUMMARY: CudaSanitizer: global-race {{.*}} in passAround(
    const int Next = Ring[(Grid.thread_rank() + 64) % Grid.size()];
    if (!Bug)
      Grid.sync();
    Ring[Grid.thread_rank()] = Next + 1;
    Grid.sync();
  }
}

SCENARIO(grid) {
  int *Ring = zeros(4 * 64);
  void *Arguments[] = {&Ring, &Bug};
  CUDA(cudaLaunchCooperativeKernel(passAround, 4, 64, Arguments));
  EXPECT(sum(Ring, 4 * 64) == 5 * 4 * 64);
}
