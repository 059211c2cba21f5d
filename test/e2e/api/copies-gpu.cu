// The forms of copy that the CPU device lacks.
// REQUIRES: gpu-device
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t toArray 2>&1 | FileCheck %s --check-prefix=TO-ARRAY
// RUN: not %t fromArray 2>&1 | FileCheck %s --check-prefix=FROM-ARRAY
// RUN: not %t batch 2>&1 | FileCheck %s --check-prefix=BATCH
// RUN: not %t wideElements 2>&1 | FileCheck %s --check-prefix=WIDE

#include "Scenario.h"

constexpr auto Any = cudaMemcpyDefault;

static char Host[256];
static char *Small, *Large;

__global__ void clear(char *Bytes) { Bytes[threadIdx.x] = 0; }

static void setUp() {
  Small = (char *)zeros(16);
  Large = (char *)zeros(64);
  clear<<<1, 64>>>(Small);
}

static cudaArray_t newArray() {
  cudaChannelFormatDesc Bytes = cudaCreateChannelDesc<char>();
  cudaArray_t Array;
  CUDA(cudaMallocArray(&Array, &Bytes, 16, 8));
  return Array;
}

SCENARIO(toArray) {
  setUp();
  // TO-ARRAY: the 64-byte
  // TO-ARRAY: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in toArray
  CUDA(cudaMemcpy2DToArray(newArray(), 0, 0, Small, 16, 16, 4 + Bug, Any));
}

SCENARIO(fromArray) {
  setUp();
  // FROM-ARRAY: the 64-byte
  // FROM-ARRAY: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in fromArray
  CUDA(cudaMemcpy2DFromArray(Small, 16, newArray(), 0, 0, 16, 4 + Bug, Any));
}

SCENARIO(batch) {
  setUp();
  void *To[] = {Large, Small};
  void *From[] = {Host, Host};
  size_t Sizes[] = {256, 64U + Bug}, First = 0;
  cudaMemcpyAttributes How = {};
  How.srcAccessOrder = cudaMemcpySrcAccessOrderAny;
  cudaStream_t S = cudaStreamPerThread;
  // BATCH: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaMemcpyBatchAsync(To, From, Sizes, 2, &How, &First, 1, NO_INDEX S));
}

SCENARIO(wideElements) {
  setUp();
  cudaChannelFormatDesc Format = cudaCreateChannelDesc<float2>();
  cudaMemcpy3DParms P = {};
  CUDA(cudaMalloc3DArray(&P.srcArray, &Format, {16, 1, 1}));
  P.dstPtr = {Small, 128, 16, 1};
  P.extent = {8U + Bug, 1, 1};
  P.kind = Any;
  // WIDE: the 64-byte
  // WIDE: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaMemcpy3D(&P));
}
