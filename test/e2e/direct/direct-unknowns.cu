// The host knows nothing of a loaded value. It must neither take two for the
// same, nor give up a direct launch because of a mask.
// RUN: %compile -O2 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=verbosity=2 %t 2>&1 | FileCheck %s --check-prefix=COUNT --implicit-check-not=CudaSanitizer
// RUN: not %t masks 2>&1 | FileCheck %s --check-prefix=MASKS
// RUN: not %t conditions 2>&1 | FileCheck %s --check-prefix=CONDITIONS
// RUN: not %t sine 2>&1 | FileCheck %s --check-prefix=SINE

// COUNT: CudaSanitizer: a launch of subtractConditions is not direct
// COUNT: CudaSanitizer: 3 checked launches
// COUNT-NEXT: CudaSanitizer: 2 of the launches were direct

#include "Scenario.h"

__global__ void subtractMasks(int *Out, const int *X, const int *Y) {
  // MASKS: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[(*X & 1) - (*Y & 1)] = 1;
}

SCENARIO(masks) {
  int *Out = zeros(2), *Bits = iota(2);
  subtractMasks<<<1, 1>>>(Out, Bits + !Bug, Bits + Bug);
  EXPECT(fetch(Out + 1) == 1);
}

__global__ void subtractConditions(int *Out, const int *X, const int *Y,
                                   int Limit) {
  const bool Runs = int(threadIdx.x) < Limit;
  const bool First = *X > 0, Second = *Y > 0;
  // CONDITIONS: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[int(First & Runs) - int(Second & Runs)] = 1;
}

SCENARIO(conditions) {
  int *Out = zeros(2), *Bits = iota(2);
  subtractConditions<<<1, 2>>>(Out, Bits + !Bug, Bits + Bug, 1);
  EXPECT(fetch(Out + 1) == 1);
}

// The library's sine indexes a table by the bits of its argument.
__global__ void signOfSine(int *Out) {
  // SINE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = sinf(float(threadIdx.x)) < 0;
}

SCENARIO(sine) {
  int *Out = zeros(7);
  signOfSine<<<1, 7 + Bug>>>(Out);
  EXPECT(sum(Out, 7) == 3);
}
