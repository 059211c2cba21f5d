// Memory that other code frees, or that the device cannot reach, gets no false
// report. The CPU device has no nvcc and no pools on the host.
// REQUIRES: gpu-device
// RUN: %nvcc %machine-code -ccbin %host-cxx -c %S/Inputs/Release.cu -o %t.plain.o
// RUN: %compile -fsanitize-recover=cuda-address -O2 %s -x none %t.plain.o -lcuda -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %t 2>&1 | FileCheck %s --implicit-check-not=ERROR
// RUN: not %t hostPool 2>&1 | FileCheck %s --check-prefix=HOST-POOL

// CHECK: warning: leaks from the device heap go unchecked

#include "Scenario.h"
#include <cuda.h>

void releaseOnDevice(void **Block);

__global__ void fillThrough(int *const *Table) { (*Table)[threadIdx.x] = 1; }

// No launch names the memory, and a thread that recovers asks nobody.
SCENARIO(remadeBehindPointer) {
  int *Small = zeros(8), **Table;
  CUDA(cudaMallocManaged(&Table, sizeof(int *)));
  *Table = Small;
  fillThrough<<<1, 8>>>(Table);
  CUDA(cudaDeviceSynchronize());
  CUdeviceptr Large;
  EXPECT(cuMemFree((CUdeviceptr)Small) == CUDA_SUCCESS);
  EXPECT(cuMemAlloc(&Large, 128 * sizeof(int)) == CUDA_SUCCESS);
  *Table = (int *)Large;
  fillThrough<<<1, 128>>>(Table);
  EXPECT(sum((int *)Large, 128) == 128);
  CUDA(cudaFree(*Table));
  CUDA(cudaFree(Table));
}

__global__ void allocate(void **Block) { *Block = malloc(8); }

SCENARIO(heapBlockFreedUnchecked) {
  void **Block;
  CUDA(cudaMalloc(&Block, sizeof(void *)));
  allocate<<<1, 1>>>(Block);
  releaseOnDevice(Block);
  CUDA(cudaFree(Block));
}

__global__ void increment(int *Array) {
  // HOST-POOL: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  ++Array[threadIdx.x];
}

// The pool is poisoned only once the device has access to it.
SCENARIO(hostPool) {
  cudaMemPoolProps Properties = {};
  Properties.allocType = cudaMemAllocationTypePinned;
  Properties.location = {cudaMemLocationTypeHostNuma, 0};
  cudaMemPool_t Pool;
  CUDA(cudaMemPoolCreate(&Pool, &Properties));
  const cudaMemAccessDesc Access = {{cudaMemLocationTypeDevice, 0},
                                    cudaMemAccessFlagsProtReadWrite};
  int *Arrays[2];
  for (int *&Array : Arrays) {
    CUDA(cudaMallocFromPoolAsync(&Array, 32 * sizeof(int), Pool, nullptr));
    CUDA(cudaStreamSynchronize(nullptr));
    if (!Bug)
      memset(Array, 0, 32 * sizeof(int));
    CUDA(cudaMemPoolSetAccess(Pool, &Access, 1));
    increment<<<1, 32>>>(Array);
    CUDA(cudaDeviceSynchronize());
    EXPECT(Bug || Array[31] == 1);
  }
  for (int *Array : Arrays)
    CUDA(cudaFreeAsync(Array, nullptr));
}
