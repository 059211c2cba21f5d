// Barriers and warp operations that not all their threads can reach.
// RUN: %compile-threads %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t twoBarriers 2>&1 | FileCheck %s --check-prefix=TWO
// RUN: not %t oneHelper 2>&1 | FileCheck %s --check-prefix=HELPER
// RUN: not %t callerLeftOut 2>&1 | FileCheck %s --check-prefix=CALLER
// RUN: not %t laneAtBarrier 2>&1 | FileCheck %s --check-prefix=AWAY
// RUN: not %t differentMasks 2>&1 | FileCheck %s --check-prefix=MASKS

#include "Scenario.h"

__global__ void branch(int *Out, int Limit) {
  // TWO: ERROR: CudaSanitizer: barrier-divergence
  if (threadIdx.x < Limit) {
    // TWO-DAG: #0 branch({{.*}}meetings.cu:[[@LINE+1]]:
    __syncthreads();
    Out[threadIdx.x] = 1;
  } else {
    // TWO-DAG: #0 branch({{.*}}meetings.cu:[[@LINE+1]]:
    __syncthreads();
  }
}

SCENARIO(twoBarriers) {
  int *Out = zeros(64);
  branch<<<1, 64>>>(Out, Bug ? 32 : 64);
  EXPECT(sum(Out, 64) == 64);
}

// Only an aligned barrier must be one instruction for all its threads.
__global__ void takeRoles(int *Out) {
  __shared__ int Tile[32];
  if (threadIdx.x < 32) {
    Tile[threadIdx.x] = 1;
    __barrier_sync(0);
    __barrier_sync_count(1, 64);
    Tile[threadIdx.x] = 2;
  } else {
    __barrier_sync(0);
    Out[threadIdx.x] = Tile[threadIdx.x - 32];
    __barrier_sync_count(1, 64);
  }
  __syncthreads();
  Out[threadIdx.x] += Tile[31 - threadIdx.x % 32];
  __syncthreads();
}

SCENARIO(unalignedBarriers) {
  int *Out = zeros(64);
  takeRoles<<<1, 64>>>(Out);
  EXPECT(sum(Out, 64) == 32 + 2 * 64);
}

__device__ __noinline__ int countAll() { return __syncthreads_count(1); }

__global__ void callTwice(int *Out, int Limit) {
  // HELPER: SUMMARY: CudaSanitizer: barrier-divergence {{.*}} in countAll()
  if (threadIdx.x < Limit)
    Out[threadIdx.x] = countAll();
  else
    atomicAdd(Out, -countAll());
}

SCENARIO(oneHelper) {
  int *Out = zeros(64);
  callTwice<<<1, 64>>>(Out, Bug ? 32 : 64);
  EXPECT(sum(Out, 64) == 64 * 64);
}

__global__ void leaveEarly(int *Out, int Count) {
  if (threadIdx.x >= Count)
    return;
  __syncthreads();
  Out[threadIdx.x] = __popc(__ballot_sync(~0U, 1));
}

SCENARIO(earlyReturn) {
  int *Out = zeros(96);
  leaveEarly<<<1, 96>>>(Out, 40);
  EXPECT(sum(Out, 96) == 32 * 32 + 8 * 8);
  // The mask may also name lanes that the block lacks.
  leaveEarly<<<1, 40>>>(Out, 40);
  EXPECT(sum(Out, 96) == 32 * 32 + 8 * 8);
}

__global__ void upperHalf(int *Out, unsigned Mask) {
  // CALLER: is in a warp operation with mask 0xffff
  // CALLER: the mask leaves out the caller
  // CALLER: SUMMARY: CudaSanitizer: invalid-warp-mask {{.*}}.cu:[[@LINE+2]]:
  if (threadIdx.x >= 16)
    Out[threadIdx.x] = __shfl_sync(Mask, 1, 16);
}

SCENARIO(callerLeftOut) {
  int *Out = zeros(32);
  upperHalf<<<1, 32>>>(Out, Bug ? 0xffff : 0xffff0000);
  EXPECT(sum(Out, 32) == 16);
}

__global__ void lowerHalf(int *Out, unsigned Mask) {
  // AWAY: is in a warp operation with mask 0xffffffff
  // AWAY: waits in a barrier
  // AWAY: SUMMARY: CudaSanitizer: invalid-warp-mask {{.*}}.cu:[[@LINE+2]]:
  if (threadIdx.x < 16)
    Out[threadIdx.x] = __any_sync(Mask, 1);
  __syncthreads();
}

SCENARIO(laneAtBarrier) {
  int *Out = zeros(32);
  lowerHalf<<<1, 32>>>(Out, Bug ? ~0U : 0xffff);
  EXPECT(sum(Out, 32) == 16);
}

__global__ void bothHalves(int *Out, unsigned UpperMask) {
  // MASKS-DAG: a warp operation with mask 0xffffffff
  // MASKS-DAG: a warp operation with mask 0xffffff00
  // MASKS: SUMMARY: CudaSanitizer: invalid-warp-mask
  if (threadIdx.x < 16)
    Out[threadIdx.x] = __shfl_sync(~0U, 1, 16);
  else
    Out[threadIdx.x] = 2 * __shfl_sync(UpperMask, 1, 16);
}

SCENARIO(differentMasks) {
  int *Out = zeros(32);
  bothHalves<<<1, 32>>>(Out, Bug ? 0xffffff00 : ~0U);
  EXPECT(sum(Out, 32) == 16 + 32);
}
