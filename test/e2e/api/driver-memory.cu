// Memory from the driver API gets its bounds from CUDA, also at an address that
// the runtime saw freed. The CPU device has no driver API.
// REQUIRES: gpu-device
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW

#include "Scenario.h"
#include <cuda.h>

// OVERFLOW: element 100 of 100
// OVERFLOW-NEXT: allocated by code that cudasan does not see
__global__ void fill(int *Out) {
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

// Looked up at run time, because a build machine may have no driver to link.
template <typename Function> static Function *driver(const char *Name) {
  void *Address = nullptr;
  CUDA(cudaGetDriverEntryPointByVersion(Name, &Address, CUDA_VERSION, 0));
  EXPECT(Address != nullptr);
  return (Function *)Address;
}

static int *allocate(int Count) {
  CUDA(cudaFree(zeros(8)));
  CUdeviceptr Address;
  EXPECT(driver<decltype(cuMemAlloc)>("cuMemAlloc")(
             &Address, Count * sizeof(int)) == CUDA_SUCCESS);
  return (int *)Address;
}

SCENARIO(overflow) {
  int *Out = allocate(100);
  fill<<<1, 100 + Bug>>>(Out);
  EXPECT(sum(Out, 100) == 100);
  CUDA(cudaFree(Out));
}

SCENARIO(remadeLarger) {
  for (int Count : {10, 100, 1000}) {
    int *Out = allocate(Count);
    fill<<<1, Count>>>(Out);
    EXPECT(sum(Out, Count) == Count);
    driver<decltype(cuMemFree)>("cuMemFree")((CUdeviceptr)Out);
  }
}

__global__ void fillBefore(int *End) { End[-1 - int(threadIdx.x)] = 1; }

// With no redzones, one allocation's end is the next one's start.
SCENARIO(endPointer) {
  int *Arrays[4];
  for (int *&Array : Arrays)
    Array = allocate(128);
  for (int *Array : Arrays) {
    fillBefore<<<1, 128>>>(Array + 128);
    EXPECT(sum(Array, 128) == 128);
  }
}
