// Recursion that fits unsanitized still fits, and recursion that never ends is
// named as a stack overflow.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t endless 2>&1 | FileCheck %s -DFUNCTION=countDown
// RUN: not %t largeFrames 2>&1 | FileCheck %s -DFUNCTION=gather

// CHECK: ERROR: CudaSanitizer: stack-overflow
// CHECK-NEXT: thread (0,0,0) of block (0,0,0) has no stack left for another call
// CHECK: a higher cudaLimitStackSize
// CHECK: SUMMARY: CudaSanitizer: stack-overflow {{.*}}recursion.cu:{{[0-9]+}} in [[FUNCTION]](

#include "Scenario.h"

__device__ __noinline__ int countDown(int Depth) {
  return Depth ? countDown(Depth - 1) % 1000003 + 1 : 0;
}

__global__ void descend(int *Out, int Depth) { *Out = countDown(Depth); }

SCENARIO(endless) {
  int *Out = zeros(1);
  descend<<<1, 1>>>(Out, Bug ? -1 : 50);
  EXPECT(fetch(Out) == 50);
}

__device__ __noinline__ int gather(int Depth) {
  volatile int Row[1024];
  Row[Depth & 1023] = 1;
  return Depth ? gather(Depth - 1) + Row[Depth & 1023] : 0;
}

__global__ void descendWithRows(int *Out, int Depth) { *Out = gather(Depth); }

SCENARIO(largeFrames) {
  int *Out = zeros(1);
  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, Bug ? 1024 : 20 << 10));
  descendWithRows<<<1, 1>>>(Out, Bug ? -1 : 3);
  EXPECT(fetch(Out) == 3);
}

// Each lane's loop has its own count, which ptxas must not take for the warp's.
__device__ __noinline__ unsigned pick(unsigned Value, unsigned Depth) {
  uint64_t Row[4];
  const unsigned Length = (threadIdx.x ^ 2) % 4 + 1;
  for (unsigned I = 0; I < Length; ++I)
    Row[I] = I * 0x100000001;
  const uint64_t Picked = Row[Value % Length];
  Value += Picked + (Picked >> 32);
  return Depth ? pick(Value + 1, Depth - 1) * 3 + Value : Value;
}

static unsigned expectedPick(unsigned Lane, unsigned Value, unsigned Depth) {
  Value += 2 * (Value % ((Lane ^ 2) % 4 + 1));
  return Depth ? expectedPick(Lane, Value + 1, Depth - 1) * 3 + Value : Value;
}

__global__ void pickInEachLane(int *Out, unsigned Depth) {
  Out[threadIdx.x] = int(pick(threadIdx.x / 4, Depth));
}

SCENARIO(divergentLanes) {
  int *Out = zeros(64);
  pickInEachLane<<<1, 64>>>(Out, 2);
  for (unsigned Lane = 0; Lane < 64; ++Lane)
    EXPECT(fetch(Out + Lane) == int(expectedPick(Lane, Lane / 4, 2)));
}
