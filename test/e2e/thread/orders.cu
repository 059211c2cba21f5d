// Each way to order accesses in a block, and the nearest mistake.
// RUN: %compile-threads %level %s -o %t
// RUN: env CUDASAN_OPTIONS=sample_blocks=1 %t 2>&1 | %passed
// RUN: not %t reducingBarriers 2>&1 | FileCheck %s -DKERNEL=vote
// RUN: not %t halfWarps 2>&1 | FileCheck %s -DKERNEL=swapInHalf
// RUN: not %t warpBarrierForBlock 2>&1 | FileCheck %s -DKERNEL=swapAcross
// RUN: not %t namedBarriers 2>&1 | FileCheck %s -DKERNEL=swapInTeam
// RUN: not %t producerAndConsumer 2>&1 | FileCheck %s -DKERNEL=produce
// RUN: not %t flag 2>&1 | FileCheck %s -DKERNEL=handOver
// RUN: not %t lock 2>&1 | FileCheck %s -DKERNEL=increment
// RUN: not %t lostUpdate 2>&1 | FileCheck %s -DKERNEL=countUp
// RUN: not %t readAgain 2>&1 | FileCheck %s -DKERNEL=lookTwice

// CHECK: SUMMARY: CudaSanitizer: shared-race {{.*}} in [[KERNEL]](

#include "Scenario.h"

__global__ void vote(int *Out, bool Bug) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = 1;
  int Sum = __syncthreads_count(threadIdx.x < 2);
  Sum += Tile[threadIdx.x ^ 32];
  Sum += __syncthreads_and(1);
  Tile[threadIdx.x] = 2;
  Sum += Bug ? 1 : __syncthreads_or(1);
  Out[threadIdx.x] = Sum + Tile[threadIdx.x ^ 32];
}

SCENARIO(reducingBarriers) {
  int *Out = zeros(64);
  vote<<<1, 64>>>(Out, Bug);
  EXPECT(sum(Out, 64) == 7 * 64);
}

__global__ void swapInHalf(int *Out, int Distance) {
  __shared__ int Tile[32];
  Tile[threadIdx.x] = 1;
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  Out[threadIdx.x] = Tile[threadIdx.x ^ Distance];
}

SCENARIO(halfWarps) {
  int *Out = zeros(32);
  swapInHalf<<<1, 32>>>(Out, Bug ? 16 : 8);
  EXPECT(sum(Out, 32) == 32);
}

// Lane 2 hears of lane 0's write through lane 1.
__global__ void relay(int *Out) {
  __shared__ int Word;
  if (threadIdx.x == 0)
    Word = 5;
  if (threadIdx.x <= 1)
    __syncwarp(0b011);
  if (threadIdx.x >= 1)
    __syncwarp(0b110);
  if (threadIdx.x == 2)
    *Out = Word;
}

SCENARIO(chainOfLanes) {
  int *Out = zeros(1);
  relay<<<1, 3>>>(Out);
  EXPECT(fetch(Out) == 5);
}

__global__ void swapAcross(int *Out, int Distance, int Rounds) {
  __shared__ int Tile[64];
  int Sum = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    Tile[threadIdx.x] = Round;
    __syncwarp();
    Sum += Tile[threadIdx.x ^ Distance];
    __syncwarp();
  }
  Out[threadIdx.x] = Sum;
}

SCENARIO(warpBarrierForBlock) {
  int *Out = zeros(64);
  // More rounds than a record's clock can count.
  swapAcross<<<1, 64>>>(Out, Bug ? 32 : 16, 200);
  EXPECT(sum(Out, 64) == 64 * triangle(200));
}

static __device__ void meet(int Id, int Count) {
  asm volatile("bar.sync %0, %1;" ::"r"(Id), "r"(Count) : "memory");
}

static __device__ void arrive(int Id, int Count) {
  asm volatile("bar.arrive %0, %1;" ::"r"(Id), "r"(Count) : "memory");
}

__global__ void swapInTeam(int *Out, int Distance) {
  __shared__ int Tile[128];
  int Sum = 0;
  for (int Round = 0; Round < 8; ++Round) {
    Tile[threadIdx.x] = Round;
    meet(1 + threadIdx.x / 64, 64);
    Sum += Tile[threadIdx.x ^ Distance];
    meet(1 + threadIdx.x / 64, 64);
  }
  Out[threadIdx.x] = Sum;
}

SCENARIO(namedBarriers) {
  int *Out = zeros(128);
  swapInTeam<<<1, 128>>>(Out, Bug ? 64 : 32);
  EXPECT(sum(Out, 128) == 128 * triangle(8));
}

__global__ void produce(int *Out, int Rounds, bool Bug) {
  enum { Full = 1, Empty };
  __shared__ int Buffer[32];
  const int Lane = threadIdx.x % 32;
  for (int Round = 0; Round < Rounds; ++Round)
    if (threadIdx.x < 32) {
      if (!Bug)
        Buffer[Lane] = Round;
      arrive(Full, 64);
      if (Bug)
        Buffer[Lane] = Round;
      meet(Empty, 64);
    } else {
      meet(Full, 64);
      Out[Lane] += Buffer[Lane];
      arrive(Empty, 64);
    }
}

SCENARIO(producerAndConsumer) {
  int *Out = zeros(32);
  produce<<<1, 64>>>(Out, 600, Bug);
  EXPECT(sum(Out, 32) == 32 * triangle(600));
}

__global__ void handOver(int *Out, bool Bug) {
  __shared__ int Data;
  __shared__ volatile int IsReady;
  if (threadIdx.x == 0)
    Data = IsReady = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    if (!Bug)
      Data = 9;
    __threadfence_block();
    IsReady = 1;
    if (Bug)
      Data = 9;
  } else if (threadIdx.x == 32) {
    while (!IsReady) {
    }
    __threadfence_block();
    *Out = Data;
  }
}

SCENARIO(flag) {
  int *Out = zeros(1);
  handOver<<<1, 64>>>(Out, Bug);
  EXPECT(fetch(Out) == 9);
}

__global__ void increment(int *Out, bool Locks) {
  __shared__ int Lock, Total;
  if (threadIdx.x == 0)
    Lock = Total = 0;
  __syncthreads();
  if (Locks) {
    while (atomicCAS(&Lock, 0, 1)) {
    }
    __threadfence_block();
  }
  ++Total;
  if (Locks) {
    __threadfence_block();
    atomicExch(&Lock, 0);
  }
  __syncthreads();
  if (threadIdx.x == 0)
    *Out = Total;
}

SCENARIO(lock) {
  int *Out = zeros(1);
  increment<<<1, 96>>>(Out, !Bug);
  EXPECT(fetch(Out) == 96);
}

// A vote orders no memory, but makes both lanes read before either writes.
__global__ void countUp(int *Out, bool Bug) {
  __shared__ volatile int Counter;
  if (threadIdx.x == 0)
    Counter = 0;
  __syncthreads();
  const int Old = Bug ? Counter : 0;
  Counter = Old + __all_sync(3, Old == 0);
  Out[threadIdx.x] = Counter;
}

// Both lanes write 1. Only those that had read the old value lose an update.
SCENARIO(lostUpdate) {
  int *Out = zeros(2);
  countUp<<<1, 2>>>(Out, Bug);
  EXPECT(sum(Out, 2) == 2);
}

// Lane 0 reads before and after lane 1 does, and then writes.
__global__ void lookTwice(int *Out, bool Bug) {
  __shared__ volatile int Word;
  if (threadIdx.x == 0)
    Word = 1;
  __syncthreads();
  int Seen = 0;
  for (int Turn = 0; Turn < 3; ++Turn)
    Seen += __any_sync(3, threadIdx.x == Turn % 2 && Word);
  if (!Bug)
    __syncwarp(3);
  if (threadIdx.x == 0)
    Word = Seen;
  Out[threadIdx.x] = Seen;
}

SCENARIO(readAgain) {
  int *Out = zeros(2);
  lookTwice<<<1, 2>>>(Out, Bug);
  EXPECT(sum(Out, 2) == 6);
}
