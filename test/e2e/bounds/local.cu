// Local arrays and by-value parameters have bounds, even where the optimizer
// would keep them in registers.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t underflow 2>&1 | FileCheck %s --check-prefix=UNDERFLOW
// RUN: not %t unrolled 2>&1 | FileCheck %s --check-prefix=UNROLLED
// RUN: not %t call 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not %t parameter 2>&1 | FileCheck %s --check-prefix=PARAMETER

#include "Scenario.h"

__global__ void square(int *Out, int Count, int Index) {
  int Squares[8];
  for (int I = 0; I < Count; ++I) {
    // OVERFLOW: WRITE of size 4
    // OVERFLOW: is 0 bytes after the 32-byte local variable 'Squares'{{.*}}: element 8 of 8
    // OVERFLOW: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Squares[I] = I * I;
  }
  // UNDERFLOW: READ of size 4
  // UNDERFLOW: is 4 bytes before the 32-byte local variable 'Squares'
  // UNDERFLOW: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  *Out = Squares[Index];
}

SCENARIO(overflow) {
  int *Out = zeros(1);
  square<<<1, 1>>>(Out, 8 + Bug, 7);
  EXPECT(fetch(Out) == 49);
}

SCENARIO(underflow) {
  int *Out = zeros(1);
  square<<<1, 1>>>(Out, 8, Bug ? -1 : 1);
  EXPECT(fetch(Out) == 1);
}

// Unrolling makes the bad index a constant, and the store dead.
template <int Count> __global__ void window(const int *In, int *Out) {
  int Window[4];
  for (int I = 0; I < Count; ++I) {
    // UNROLLED: WRITE of size 4
    // UNROLLED: is 0 bytes after the 16-byte local variable 'Window'
    // UNROLLED: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Window[I] = In[I];
  }
  *Out = Window[0] + Window[1] + Window[2] + Window[3];
}

SCENARIO(unrolled) {
  int *In = iota(8), *Out = zeros(1);
  if (Bug)
    window<5><<<1, 1>>>(In, Out);
  else
    window<4><<<1, 1>>>(In, Out);
  EXPECT(fetch(Out) == triangle(4));
}

__device__ __noinline__ void fill(int *Array, int Count) {
  for (int I = 0; I < Count; ++I) {
    // CALL: is 0 bytes after the 16-byte local variable 'Short'
    // CALL: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Array[I] = I;
  }
}

__global__ void fillBoth(int *Out, int Count) {
  int Short[4], Long[8];
  fill(Long, 8);
  fill(Short, Count);
  *Out = Short[3] + Long[7];
}

SCENARIO(call) {
  int *Out = zeros(1);
  fillBoth<<<1, 1>>>(Out, 4 + Bug);
  EXPECT(fetch(Out) == 10);
}

struct Filter {
  int Taps[4];
};

__global__ void tap(Filter Weights, int *Out, int Index) {
  // PARAMETER: READ of size 4 at offset 16
  // PARAMETER: offset 16 is 0 bytes after the 16-byte parameter 'Weights'
  // PARAMETER: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  *Out = Weights.Taps[Index];
}

SCENARIO(parameter) {
  int *Out = zeros(1);
  tap<<<1, 1>>>(Filter{{1, 2, 3, 4}}, Out, 3 + Bug);
  EXPECT(fetch(Out) == 4);
}
