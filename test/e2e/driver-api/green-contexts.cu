// A green context shares the primary context's memory, bounds and order.
// REQUIRES: gpu-device
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t bounds 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: not %t order 2>&1 | FileCheck %s --check-prefix=ORDER

#include "Inputs/Driver.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

static CUgreenCtx createGreenContext() {
  CUdevResource All, Part;
  CUdevResourceDesc Description;
  CUgreenCtx Green;
  unsigned Parts = 1;
  startDriver();
  DRIVER(cuDeviceGetDevResource(0, &All, CU_DEV_RESOURCE_TYPE_SM));
  DRIVER(cuDevSmResourceSplitByCount(&Part, &Parts, &All, nullptr, 0, 8));
  DRIVER(cuDevResourceGenerateDesc(&Description, &Part, 1));
  DRIVER(cuGreenCtxCreate(&Green, Description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  return Green;
}

// BOUNDS: 0 bytes after the 128-byte region
SCENARIO(bounds) {
  int *Out = zeros(32);
  CUgreenCtx Green = createGreenContext();
  CUcontext Context;
  DRIVER(cuCtxFromGreenCtx(&Context, Green));
  DRIVER(cuCtxPushCurrent(Context));
  fill<<<1, 32 + Bug>>>(Out);
  CUDA(cudaDeviceSynchronize());
  DRIVER(cuCtxPopCurrent(&Context));
  DRIVER(cuGreenCtxDestroy(Green));
  EXPECT(sum(Out, 32) == 32);
}

// ORDER: ERROR: CudaSanitizer: stream-order-violation
SCENARIO(order) {
  CUgreenCtx Green = createGreenContext();
  CUstream InGreen, Other;
  CUevent Allocated;
  int *Out;
  DRIVER(cuGreenCtxStreamCreate(&InGreen, Green, CU_STREAM_NON_BLOCKING, 0));
  DRIVER(cuStreamCreate(&Other, CU_STREAM_NON_BLOCKING));
  DRIVER(cuEventCreate(&Allocated, CU_EVENT_DISABLE_TIMING));
  CUDA(cudaMallocAsync(&Out, 32 * sizeof(int), InGreen));
  if (!Bug) {
    DRIVER(cuGreenCtxRecordEvent(Green, Allocated));
    DRIVER(cuStreamWaitEvent(Other, Allocated, 0));
  }
  fill<<<1, 32, 0, Other>>>(Out);
  CUDA(cudaFreeAsync(Out, Other));
  DRIVER(cuStreamSynchronize(Other));
}
