// Bulk copies last until their mbarrier's phase or their group has been waited
// for, and a wait that can never end is reported.
// RUN: %compile-threads -fno-sanitize=cuda-uninit --offload-arch=sm_90 -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t wrongPhase 2>&1 | FileCheck %s --check-prefix=RING
// RUN: not %t earlyRefill 2>&1 | FileCheck %s --check-prefix=RING
// RUN: not %t earlyReuse 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: not %t missingArrival 2>&1 | FileCheck %s --check-prefix=STUCK
// RUN: not %t secondBarrier 2>&1 | FileCheck %s --check-prefix=SECOND
// RUN: not %t wrongCount 2>&1 | FileCheck %s --check-prefixes=NAMED

// RING: asynchronous WRITE of size 128
// RING: SUMMARY: CudaSanitizer: shared-race {{.*}} in {{.*}}drain
// STORE: asynchronous READ of size 128
// STORE: SUMMARY: CudaSanitizer: shared-race {{.*}} in storeTwice(

#include "Scenario.h"

#include <cuda/barrier>

__device__ unsigned shared(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

__device__ void await(const uint64_t *Barrier, unsigned Parity) {
  // STUCK: ERROR: CudaSanitizer: barrier-divergence
  // STUCK: waits in a barrier here:
  // STUCK: every thread of the block is waiting or has exited
  asm volatile(
      "{ .reg .pred p; Again: mbarrier.try_wait.parity.shared::cta.b64 "
      "p, [%0], %1; @!p bra Again; }" ::"r"(shared(Barrier)),
      "r"(Parity)
      : "memory");
}

enum Mistake : uint8_t { None, WrongPhase, NoWait, NoArrival };
constexpr int Tiles = 8;

__global__ void drain(const int *In, int *Out, Mistake Made) {
  alignas(128) __shared__ int Ring[2][32];
  __shared__ uint64_t Full[2], Empty[2];
  if (threadIdx.x < 4)
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(
            shared((threadIdx.x < 2 ? Full : Empty) + threadIdx.x % 2))
        : "memory");
  __syncthreads();
  // The first wait must come before the first copy, or a wrong one hangs.
  if (threadIdx.x == 32 && Made == WrongPhase)
    __nanosleep(1'000'000);
  for (int I = 0; threadIdx.x == 32 && I < Tiles; ++I) {
    if (I >= 2 && Made != NoWait)
      await(&Empty[I % 2], (I / 2 - 1) % 2);
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 128;" ::"r"(
            shared(&Full[I % 2]))
        : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
                 "bytes [%0], [%1], 128, [%2];" ::"r"(shared(Ring[I % 2])),
                 "l"(In + 32 * I), "r"(shared(&Full[I % 2]))
                 : "memory");
  }
  for (int I = 0; threadIdx.x < 32 && I < Tiles; ++I) {
    // A phase that has passed, or that came before the first, lets all through.
    await(&Full[I % 2], (I / 2 + (Made == WrongPhase)) % 2);
    Out[threadIdx.x] += Ring[I % 2][threadIdx.x];
    __syncwarp();
    if (threadIdx.x == 0 && Made != NoArrival)
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(
                       shared(&Empty[I % 2]))
                   : "memory");
  }
}

static void drainRing(Mistake Made) {
  int *Out = zeros(32);
  drain<<<1, 64>>>(iota(32 * Tiles), Out, Made);
  EXPECT(sum(Out, 32) == triangle(32 * Tiles));
}

SCENARIO(wrongPhase) { drainRing(Bug ? WrongPhase : None); }
SCENARIO(earlyRefill) { drainRing(Bug ? NoWait : None); }
SCENARIO(missingArrival) { drainRing(Bug ? NoArrival : None); }

__global__ void storeTwice(int *Out, bool Bug) {
  alignas(128) __shared__ int Tile[32];
  for (int Round = 0; Round < 2; ++Round) {
    Tile[threadIdx.x] = Round + 1;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(
              Out + 32 * Round),
          "r"(shared(Tile))
          : "memory");
      asm volatile("cp.async.bulk.commit_group;" ::: "memory");
      if (!Bug)
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
    __syncthreads();
  }
}

SCENARIO(earlyReuse) {
  int *Out = zeros(64);
  storeTwice<<<1, 32>>>(Out, Bug);
  EXPECT(sum(Out, 64) == 3 * 32);
}

__global__ void meetInTeams(int *Out, int Count) {
  // NAMED: ERROR: CudaSanitizer: barrier-divergence
  // NAMED: #0 meetInTeams({{.*}}.cu:
  // NAMED: waits in a barrier here:
  // NAMED-NEXT: #0 meetInTeams({{.*}}.cu:
  if (threadIdx.x < 64)
    asm volatile("bar.sync 1, %0;" ::"r"(Count) : "memory");
  __syncthreads();
  Out[threadIdx.x] = 1;
}

SCENARIO(wrongCount) {
  int *Out = zeros(96);
  meetInTeams<<<1, 96>>>(Out, Bug ? 96 : 64);
  EXPECT(sum(Out, 96) == 96);
}

// SECOND: SUMMARY: CudaSanitizer: barrier-divergence {{.*}} in
__global__ void meetInWarps(int *Out, int Count) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  alignas(Barrier) __shared__ char Storage[2 * sizeof(Barrier)];
  auto *Barriers = reinterpret_cast<Barrier *>(Storage);
  if (threadIdx.x < 2)
    init(&Barriers[threadIdx.x], threadIdx.x ? Count : 32);
  __syncthreads();
  Barriers[threadIdx.x / 32].arrive_and_wait();
  Out[threadIdx.x] = 1;
}

SCENARIO(secondBarrier) {
  int *Out = zeros(64);
  meetInWarps<<<1, 64>>>(Out, 32 + Bug);
  EXPECT(sum(Out, 64) == 64);
}
