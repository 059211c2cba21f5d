// Memory that the runtime did not see allocated can be used in silence, also at
// an address that it saw freed.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed

#include "Scenario.h"
#include <cuda.h>

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

SCENARIO(streamOrdered) {
  int *Out;
  CUDA(cudaMallocAsync(&Out, 64 * sizeof(int), nullptr));
  fill<<<1, 64>>>(Out);
  EXPECT(sum(Out, 64) == 64);
  CUDA(cudaFreeAsync(Out, nullptr));
}

__global__ void allocate(int **Slot) {
  *Slot = (int *)malloc(8 * sizeof(int));
  for (int I = 0; I < 8; ++I)
    (*Slot)[I] = I;
}

__global__ void consume(int **Slot, int *Out) {
  *Out = (*Slot)[7];
  free(*Slot);
}

SCENARIO(deviceHeap) {
  int **Slot = (int **)zeros(2), *Out = zeros(1);
  allocate<<<1, 1>>>(Slot);
  consume<<<1, 1>>>(Slot, Out);
  EXPECT(fetch(Out) == 7);
}

// Looked up at run time, because a build machine may have no driver to link.
template <typename Function> static Function *driver(const char *Name) {
  void *Address = nullptr;
  CUDA(cudaGetDriverEntryPointByVersion(Name, &Address, CUDA_VERSION, 0));
  EXPECT(Address != nullptr);
  return (Function *)Address;
}

SCENARIO(driverAllocation) {
  CUDA(cudaFree(zeros(8)));
  CUdeviceptr Address;
  auto *Allocate = driver<decltype(cuMemAlloc)>("cuMemAlloc");
  EXPECT(Allocate(&Address, 256 * sizeof(int)) == CUDA_SUCCESS);
  fill<<<1, 256>>>((int *)Address);
  EXPECT(sum((int *)Address, 256) == 256);
  CUDA(cudaFree((void *)Address));
}
