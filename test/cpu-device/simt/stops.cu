// Where a GPU would hang, or the CPU device cannot go on, it says where and why.
// REQUIRES: cpu-device
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t barrier 2>&1 | FileCheck %s --check-prefix=BARRIER
// RUN: not %t lock 2>&1 | FileCheck %s --check-prefix=LOCK
// RUN: not %t texture 2>&1 | FileCheck %s --check-prefix=TEXTURE

#include "Scenario.h"

// BARRIER: =={{[0-9]+}}==CudaSanitizer: fatal: deadlock in block (1,0,0) of meet(int*, unsigned int)
__global__ void meet(int *Out, unsigned Mask) {
  if (blockIdx.x == 1 && threadIdx.x < 16)
    // BARRIER-NEXT: thread (0,0,0) and 15 more wait in a warp operation with mask 0xffffffff at {{.*}}stops.cu:[[@LINE+1]]
    __syncwarp(Mask);
  // BARRIER-NEXT: thread (16,0,0) and 47 more wait in barrier 0 at {{.*}}stops.cu:[[@LINE+1]]
  __syncthreads();
  atomicAdd(Out, 1);
}

SCENARIO(barrier) {
  int *Out = zeros(1);
  meet<<<2, 64>>>(Out, Bug ? ~0U : 0xFFFF);
  EXPECT(fetch(Out) == 128);
}

// LOCK: CudaSanitizer: fatal: deadlock in block (0,0,0) of takeTurns(int*, bool)
__global__ void takeTurns(int *Out, bool KeepsLock) {
  __shared__ int Lock;
  Lock = 0;
  __syncthreads();
  // LOCK-NEXT: thread (1,0,0) and 62 more wait in a loop on shared memory at {{.*}}stops.cu:[[@LINE+1]]
  while (atomicCAS(&Lock, 0, 1) != 0) {
  }
  ++*Out;
  if (!KeepsLock)
    atomicExch(&Lock, 0);
}

SCENARIO(lock) {
  int *Out = zeros(1);
  takeTurns<<<1, 64>>>(Out, Bug);
  EXPECT(fetch(Out) == 64);
}

__global__ void sample(int *Out, cudaTextureObject_t Texture) {
  // TEXTURE: CudaSanitizer: fatal: the CPU device does not support {{.*}}tex{{.*}} at {{.*}}stops.cu:[[@LINE+2]]
  // TEXTURE-NEXT: reached by thread (0,0,0) of block (0,0,0) in sample(
  *Out = Texture ? tex1Dfetch<int>(Texture, 0) : 7;
}

SCENARIO(texture) {
  int *Out = zeros(1);
  sample<<<1, 1>>>(Out, Bug);
  EXPECT(fetch(Out) == 7);
}
