// A report names the allocation that was meant, and one bug gives one report.
// RUN: %compile -O0 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t beforeSecond 2>&1 | FileCheck %s --check-prefixes=BEFORE,KERNEL
// RUN: not %t beforeStart 2>&1 | FileCheck %s --check-prefixes=BEFORE,KERNEL
// RUN: not %t fillBeforeFirst 2>&1 | FileCheck %s --check-prefixes=BEFORE,CALL
// RUN: not %t fillBeforeLater 2>&1 | FileCheck %s --check-prefixes=BEFORE,CALL
// RUN: env CUDASAN_OPTIONS=continue_on_error=1 not %t pastEnd 2>&1 \
// RUN:   | FileCheck %s --check-prefix=KERNEL --implicit-check-not=SUMMARY

// BEFORE: is 4 bytes before the 128-byte region
// KERNEL: SUMMARY: CudaSanitizer: global-buffer-overflow
// CALL: SUMMARY: CudaSanitizer: api-out-of-bounds

#include "Scenario.h"

__global__ void increment(int *Out, const int *In, int At) {
  *Out = In[At] + 1;
}

static void readFirst(int *Array, bool Bug) {
  increment<<<1, 1>>>(Array, Array - 1, 1 - Bug);
  EXPECT(fetch(Array) == 1);
}

// The runtime's own memory may follow the first allocation.
SCENARIO(beforeSecond) {
  zeros(16);
  readFirst(zeros(32), Bug);
}

SCENARIO(beforeStart) {
  zeros(16);
  zeros(16);
  readFirst(zeros(32), Bug);
}

SCENARIO(fillBeforeFirst) { CUDA(cudaMemset(zeros(32) - Bug, 0, 8)); }

SCENARIO(fillBeforeLater) {
  zeros(16);
  CUDA(cudaMemset(zeros(32) - Bug, 0, 8));
}

SCENARIO(pastEnd) {
  int *Array = zeros(32);
  increment<<<1, 1>>>(Array, Array, 31 + Bug);
  CUDA(cudaDeviceSynchronize());
}
