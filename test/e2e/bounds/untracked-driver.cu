// Memory from the driver API can be used in silence, also at an address that
// the runtime saw freed. The CPU device has no driver API.
// REQUIRES: gpu-device
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed

#include "Scenario.h"
#include <cuda.h>

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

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
