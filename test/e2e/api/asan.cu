// A program with AddressSanitizer too uses the GPU with no option, and each
// sanitizer finds its own bugs.
// REQUIRES: gpu-device
// RUN: %compile -fsanitize=address -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t onDevice 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: not %t onHost 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: env ASAN_OPTIONS=protect_shadow_gap=1 not %t 2>&1 | FileCheck %s --check-prefix=PROTECTED

// PROTECTED: warning: CUDA cannot allocate {{.*}} protect_shadow_gap=0

#include "Scenario.h"

__global__ void fill(int *Out) {
  // DEVICE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

SCENARIO(onDevice) {
  int *Out = zeros(32);
  fill<<<1, 32 + Bug>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(onHost) {
  volatile int *Numbers = new int[4];
  // HOST: SUMMARY: AddressSanitizer: heap-buffer-overflow
  Numbers[3 + Bug] = 1;
  delete[] Numbers;
}
