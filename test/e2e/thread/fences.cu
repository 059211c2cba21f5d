// Hand-overs need a fence on each side, their own flag, and scopes that hold
// both threads. Idioms that break PTX's rules are races only if strict.
// RUN: %compile-threads %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t noReleaseFence 2>&1 | FileCheck %s -DKERNEL=publish
// RUN: not %t noAcquireFence 2>&1 | FileCheck %s -DKERNEL=publish --check-prefixes=CHECK,FENCE
// RUN: not %t narrowFence 2>&1 | FileCheck %s -DKERNEL=publish
// RUN: not %t wrongFlag 2>&1 | FileCheck %s -DKERNEL=publish
// RUN: not %t earlyTicket 2>&1 | FileCheck %s -DKERNEL=finishLast
// RUN: not %t narrowAtomics 2>&1 | FileCheck %s -DKERNEL=count --check-prefixes=CHECK,NARROW
// RUN: not %t storeAgainstAtomic 2>&1 | FileCheck %s -DKERNEL=count
// RUN: not %t lanes 2>&1 | FileCheck %s -DKERNEL=rotate
// RUN: %t guard 2>&1 | %passed
// RUN: %t volatileData 2>&1 | %passed
// RUN: %t unfencedLock 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=strict_races=1 %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=strict_races=1 not %t guard 2>&1 | FileCheck %s -DKERNEL=raiseBest
// RUN: env CUDASAN_OPTIONS=strict_races=1 not %t volatileData 2>&1 | FileCheck %s -DKERNEL=publish
// RUN: env CUDASAN_OPTIONS=strict_races=1 not %t unfencedLock 2>&1 | FileCheck %s -DKERNEL=lock

// NARROW: block-scoped atomic WRITE
// FENCE: no fence of a wide enough scope comes between the flag's read and this access
// CHECK: SUMMARY: CudaSanitizer: global-race {{.*}} in {{.*}}[[KERNEL]]

#include "Scenario.h"

enum Mistake : uint8_t { None, NoRelease, NoAcquire, Narrow, WrongFlag };

// Block 1 sets a flag of its own, with nothing to do with the data.
template <class Data>
__global__ void publish(Data *Words, int *Flags, int *Out, Mistake Made) {
  if (blockIdx.x == 2) {
    while (!atomicAdd(&Flags[Made == WrongFlag], 0)) {
    }
    if (Made != NoAcquire)
      __threadfence();
    *Out = Words[0];
    return;
  }
  Words[blockIdx.x] = 7;
  if (Made == Narrow)
    __threadfence_block();
  else if (Made != NoRelease)
    __threadfence();
  atomicExch(&Flags[blockIdx.x], 1);
}

template <class Data> static void handOver(Mistake Made) {
  int *Out = zeros(1);
  publish<Data><<<3, 1>>>(zeros(2), zeros(2), Out, Made);
  EXPECT(fetch(Out) == 7 || Made != None);
}

SCENARIO(noReleaseFence) { handOver<int>(Bug ? NoRelease : None); }
SCENARIO(noAcquireFence) { handOver<int>(Bug ? NoAcquire : None); }
SCENARIO(narrowFence) { handOver<int>(Bug ? Narrow : None); }
SCENARIO(wrongFlag) { handOver<int>(Bug ? WrongFlag : None); }
SCENARIO(volatileData) { handOver<volatile int>(Bug ? NoRelease : NoAcquire); }

// Each fence is another thread's than the ticket, with a barrier between.
__global__ void finishLast(int *Parts, unsigned *Tickets, int *Out, bool Bug) {
  __shared__ bool IsLast;
  Parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  if (!Bug)
    __syncthreads();
  if (threadIdx.x == 0)
    IsLast = atomicAdd(Tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (!IsLast)
    return;
  __threadfence();
  for (int Block = 0; Block < gridDim.x; ++Block)
    Out[threadIdx.x] += Parts[Block * blockDim.x + threadIdx.x];
  if (threadIdx.x == 63)
    *Tickets = 0;
}

SCENARIO(earlyTicket) {
  int *Out = zeros(64);
  finishLast<<<20, 64>>>(zeros(20 * 64), reinterpret_cast<unsigned *>(zeros(1)),
                         Out, Bug);
  EXPECT(sum(Out, 64) == 20 * 64);
}

__global__ void count(int *Total, bool IsNarrow, bool Clears) {
  if (Clears && blockIdx.x == 0)
    *Total = 0;
  IsNarrow ? atomicAdd_block(Total, 1) : atomicAdd(Total, 1);
}

SCENARIO(narrowAtomics) {
  int *Total = zeros(1);
  count<<<1 + Bug, 64>>>(Total, true, false);
  EXPECT(fetch(Total) == 64);
}

SCENARIO(storeAgainstAtomic) {
  int *Total = zeros(1);
  count<<<4, 1>>>(Total, false, Bug);
  EXPECT(fetch(Total) == 4);
}

__global__ void rotate(int *Words, bool Bug) {
  const int Next = Words[(threadIdx.x + 1) % 32];
  if (!Bug)
    __syncwarp();
  Words[threadIdx.x] = Next;
}

SCENARIO(lanes) {
  int *Words = iota(32);
  rotate<<<1, 32>>>(Words, Bug);
  EXPECT(fetch(Words) == 1);
}

__global__ void raiseBest(int *Best, bool Guards) {
  if (!Guards || *Best <= blockIdx.x)
    atomicMax(Best, blockIdx.x + 1);
}

SCENARIO(guard) {
  int *Best = zeros(1);
  raiseBest<<<8, 1>>>(Best, Bug);
  EXPECT(fetch(Best) == 8);
}

// Only the first owner lacks its fence.
__global__ void lock(int *Lock, volatile int *Word, bool Bug) {
  while (atomicCAS(Lock, 0, 1)) {
  }
  if (!Bug || blockIdx.x != 0)
    __threadfence();
  *Word = blockIdx.x + 1;
  __threadfence();
  atomicExch(Lock, 0);
}

SCENARIO(unfencedLock) {
  int *Word = zeros(1);
  lock<<<2, 1>>>(zeros(1), Word, Bug);
  EXPECT(fetch(Word) != 0);
}

__global__ void askHost(int *Words, volatile int *Flags) {
  if (blockIdx.x == 0) {
    Words[0] = 7;
    __threadfence_system();
    Flags[0] = 1;
    return;
  }
  while (!Flags[1]) {
  }
  __threadfence_system();
  Words[1] = Words[0];
}

SCENARIO(throughHost) {
  int *Words = zeros(2), *Pinned;
  CUDA(cudaMallocHost(&Pinned, 2 * sizeof(int)));
  volatile int *Flags = Pinned;
  Flags[0] = Flags[1] = 0;
  askHost<<<2, 1>>>(Words, Flags);
  while (!Flags[0]) {
  }
  Flags[1] = 1;
  EXPECT(sum(Words, 2) == 14);
}
