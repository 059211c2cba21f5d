// Memory is tracked for as long as its context lives, however the driver API
// starts and ends the context.
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t lastRelease 2>&1 | FileCheck %s --check-prefix=LEAK
// RUN: not %t created 2>&1 | FileCheck %s --check-prefix=CREATED
// RUN: not %t keptByRuntime 2>&1 | FileCheck %s --check-prefix=KEPT

#include "Inputs/Driver.h"

// The first two scenarios come before any use of the runtime API, which would
// keep the primary context alive.

SCENARIO(lastRelease) {
  CUdeviceptr Array;
  startDriver();
  // LEAK: SUMMARY: CudaSanitizer: memory-leak {{.*}}.cu:[[@LINE+1]] in
  DRIVER(cuMemAlloc(&Array, 128));
  if (!Bug)
    DRIVER(cuMemFree(Array));
  DRIVER(cuDevicePrimaryCtxRelease(0));
  unsigned Flags;
  int IsActive;
  DRIVER(cuDevicePrimaryCtxGetState(0, &Flags, &IsActive));
  EXPECT(!IsActive);
}

SCENARIO(created) {
  DRIVER(cuInit(0));
  for (const size_t Size : {64, 256}) {
    CUcontext Context;
    CUdeviceptr Array;
    DRIVER(createContext(&Context));
    DRIVER(cuMemAlloc(&Array, Size));
    // CREATED: the 256-byte region
    // CREATED: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
    DRIVER(cuMemsetD8(Array, 0, Size + (Bug && Size == 256)));
    DRIVER(cuMemFree(Array));
    DRIVER(cuCtxDestroy(Context));
  }
}

__global__ void fill(int *Out) {
  // KEPT: allocated by cuMemAlloc here:
  // KEPT: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

SCENARIO(keptByRuntime) {
  const CUdeviceptr Out = allocateInts(32);
  fill<<<1, 32>>>(ints(Out));
  DRIVER(cuDevicePrimaryCtxRelease(0));
  fill<<<1, 32 + Bug>>>(ints(Out));
  EXPECT(sum(ints(Out), 32) == 32);
  DRIVER(cuMemFree(Out));
}
