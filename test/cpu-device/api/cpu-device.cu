// What only the CPU device does: its settings, its several devices, and its
// messages for what it cannot run.
// REQUIRES: cpu-device
// RUN: %cudasan-clang -c -DFOR_GPU --cuda-path=%cuda-path --offload-arch=sm_90 -w %s -o %t.gpu.o
// RUN: %compile -O1 --offload-arch=sm_80 -c %s -o %t.o
// RUN: %compile %t.o %t.gpu.o -o %t
// RUN: env CUDASAN_CPU_DEVICES=2 CUDASAN_CPU_MEMORY_MB=64 %t 2>&1 | %passed
// RUN: env CUDASAN_CPU_DEVICES=2 not %t peerAccess 2>&1 | FileCheck %s --check-prefix=PEER
// RUN: not %t missingCall 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not %t gpuObject 2>&1 | FileCheck %s --check-prefix=GPU
// RUN: env CUDASAN_CPU_DEVICES=two not %t 2>&1 | FileCheck %s --check-prefix=SETTING

// SETTING: fatal: CUDASAN_CPU_DEVICES must be a number from 1 to 16, not 'two'

#ifdef FOR_GPU
__global__ void builtForGpu() {}
#else

#include "Inputs/Calls.h"

__global__ void builtForGpu();

__device__ int Counter = 10;
__global__ void count(int *Out) { *Out = ++Counter; }

SCENARIO(description) {
  cudaDeviceProp Properties;
  CUDA(cudaGetDeviceProperties(&Properties, 1));
  EXPECT(!strcmp(Properties.name, "cudasan CPU device"));
  EXPECT(Properties.major == 9 && Properties.totalGlobalMem == 64 << 20);
  cudaFuncAttributes Attributes;
  CUDA(cudaFuncGetAttributes(&Attributes, count));
  EXPECT(Attributes.ptxVersion == 80);
}

SCENARIO(memoryRunsOut) {
  void *First, *Second;
  size_t Free, Total;
  CUDA(cudaMalloc(&First, 40 << 20));
  CUDA(cudaMemGetInfo(&Free, &Total));
  EXPECT(Free <= 24 << 20 && Free >= 20 << 20);
  FAILS(cudaMalloc(&Second, 40 << 20), cudaErrorMemoryAllocation);
  CUDA(cudaFree(First));
  CUDA(cudaMalloc(&Second, 40 << 20));
}

static int countOn(int Device) {
  CUDA(cudaSetDevice(Device));
  int *Out = zeros(1);
  count<<<1, 1>>>(Out);
  return fetch(Out);
}

SCENARIO(eachDeviceHasItsVariables) {
  EXPECT(countOn(0) == 11);
  EXPECT(countOn(0) == 12 && countOn(1) == 11);
  CUDA(cudaDeviceReset());
  EXPECT(countOn(0) == 13 && countOn(1) == 11);
}

// PEER: ERROR: CudaSanitizer: global-buffer-overflow
SCENARIO(peerAccess) {
  CUDA(cudaSetDevice(0));
  int *Number = zeros(1);
  append<<<1, 1>>>(Number, 1);
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaSetDevice(1));
  CUDA(cudaDeviceEnablePeerAccess(0, 0));
  FAILS(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
  append<<<1, 1>>>(Number + Bug, 2);
  EXPECT(fetch(Number) == 12);
}

// MISSING: CudaSanitizer: fatal: the CPU device does not support cudaMallocArray
SCENARIO(missingCall) {
  cudaArray_t Array;
  const cudaChannelFormatDesc Format = cudaCreateChannelDesc<float>();
  if (Bug)
    cudaMallocArray(&Array, &Format, 4);
}

// GPU: CudaSanitizer: fatal: 'builtForGpu()' was compiled for a GPU
SCENARIO(gpuObject) {
  if (Bug)
    builtForGpu<<<1, 1>>>();
}

#endif
