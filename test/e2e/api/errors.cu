// A failed call is a report on request. By default, only a failed launch that
// nobody asks about gets a warning.
// RUN: %compile %level %s -o %t
// RUN: env CUDASAN_OPTIONS=report_api_errors=1 %t 2>&1 | %passed
// RUN: %t unread 2>&1 | FileCheck %s --check-prefix=WARNED
// RUN: %t wasRead 2>&1 | %passed
// RUN: %t other 2>&1 | FileCheck %s --check-prefix=QUIET --implicit-check-not=ERROR
// RUN: env CUDASAN_OPTIONS=report_api_errors=1 not %t intercepted 2>&1 | FileCheck %s --check-prefix=INTERCEPTED
// RUN: env CUDASAN_OPTIONS=report_api_errors=1 not %t other 2>&1 | FileCheck %s --check-prefix=OTHER

// QUIET: passed

#include "Scenario.h"

__global__ void idle() {}

SCENARIO(intercepted) {
  void *Memory;
  // INTERCEPTED: SUMMARY: CudaSanitizer: api-error {{.*}}.cu:[[@LINE+1]] in
  cudaMalloc(&Memory, Bug ? size_t(1) << 50 : 4);
}

SCENARIO(other) {
  int Value;
  // OTHER: cudaDeviceGetAttribute failed
  // OTHER: it returned cudaErrorInvalidDevice
  // OTHER: SUMMARY: CudaSanitizer: api-error {{.*}}.cu:[[@LINE+1]] in
  cudaDeviceGetAttribute(&Value, cudaDevAttrWarpSize, Bug ? 99 : 0);
}

SCENARIO(unread) {
  idle<<<1, 1>>>();
  // WARNED: warning: a launch failed with cudaErrorInvalid{{.*}}never read
  // WARNED-NEXT: #0 unread(bool) {{.*}}.cu:[[@LINE+1]]
  idle<<<1, Bug ? 2048 : 1>>>();
}

SCENARIO(wasRead) {
  idle<<<1, 1>>>();
  idle<<<1, Bug ? 2048 : 1>>>();
  EXPECT((cudaGetLastError() != cudaSuccess) == Bug);
}
