// Another device's memory keeps its bounds, and needs peer access.
// REQUIRES: cpu-device
// RUN: %compile -O2 %s -o %t
// RUN: env CUDASAN_CPU_DEVICES=3 %t 2>&1 | %passed
// RUN: env CUDASAN_CPU_DEVICES=3 not %t accessOff 2>&1 | FileCheck %s --check-prefix=ACCESS-OFF
// RUN: env CUDASAN_CPU_DEVICES=3 not %t disabled 2>&1 | FileCheck %s --check-prefix=ACCESS-OFF
// RUN: env CUDASAN_CPU_DEVICES=3 not %t otherPeer 2>&1 | FileCheck %s --check-prefix=ACCESS-OFF
// RUN: env CUDASAN_CPU_DEVICES=3 not %t peerReset 2>&1 | FileCheck %s --check-prefix=ACCESS-OFF
// RUN: env CUDASAN_CPU_DEVICES=3 not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: env CUDASAN_CPU_DEVICES=3 not %t freed 2>&1 | FileCheck %s --check-prefix=FREED

#include "Scenario.h"

// ACCESS-OFF: peer access is off
__global__ void fill(int *Out) {
  // ACCESS-OFF: SUMMARY: CudaSanitizer: wild-access {{.*}}.cu:[[@LINE+3]]:
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
  // FREED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

static int *zerosOnPeer(bool EnablesAccess) {
  CUDA(cudaSetDevice(0));
  CUDA(cudaDeviceReset());
  CUDA(cudaSetDevice(1));
  int *Out = zeros(32);
  CUDA(cudaSetDevice(0));
  if (EnablesAccess)
    CUDA(cudaDeviceEnablePeerAccess(1, 0));
  return Out;
}

SCENARIO(accessOff) {
  int *Out = zerosOnPeer(!Bug);
  fill<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(overflow) {
  int *Out = zerosOnPeer(true);
  fill<<<1, 32 + Bug>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(freed) {
  int *Out = zerosOnPeer(true);
  if (Bug)
    CUDA(cudaFree(Out));
  fill<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(disabled) {
  int *Out = zerosOnPeer(true);
  fill<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 32);
  CUDA(cudaDeviceDisablePeerAccess(1));
  if (!Bug)
    CUDA(cudaDeviceEnablePeerAccess(1, 0));
  fill<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(otherPeer) {
  int *Out = zerosOnPeer(!Bug);
  CUDA(cudaDeviceEnablePeerAccess(2, 0));
  if (!Bug)
    CUDA(cudaDeviceDisablePeerAccess(2));
  fill<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(peerReset) {
  zerosOnPeer(true);
  CUDA(cudaSetDevice(1));
  CUDA(cudaDeviceReset());
  int *Out = zeros(32);
  CUDA(cudaSetDevice(0));
  if (!Bug)
    CUDA(cudaDeviceEnablePeerAccess(1, 0));
  fill<<<1, 32>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

// The copy is ordered with all work on both devices.
SCENARIO(copyFromPool) {
  int *Copy = zeros(32), *Original;
  cudaStream_t Stream;
  CUDA(cudaSetDevice(1));
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  CUDA(cudaMallocAsync(&Original, 32 * sizeof(int), Stream));
  fill<<<1, 32, 0, Stream>>>(Original);
  CUDA(cudaSetDevice(0));
  CUDA(cudaMemcpyPeer(Copy, 0, Original, 1, 32 * sizeof(int)));
  CUDA(cudaFreeAsync(Original, Stream));
  EXPECT(sum(Copy, 32) == 32);
}
