// Checking a loop as a whole finds the exact bad iteration, and never blames an
// iteration that does not happen.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t lastIteration 2>&1 | FileCheck %s --check-prefix=LAST-ITERATION
// RUN: not %t firstOfMany 2>&1 | FileCheck %s --check-prefix=FIRST-OF-MANY
// RUN: not %t gridStride 2>&1 | FileCheck %s --check-prefix=GRID-STRIDE
// RUN: not %t downward 2>&1 | FileCheck %s --check-prefix=DOWNWARD
// RUN: not %t pointerWalk 2>&1 | FileCheck %s --check-prefix=POINTER-WALK
// RUN: not %t earlyBreak 2>&1 | FileCheck %s --check-prefix=EARLY-BREAK
// RUN: not %t conditional 2>&1 | FileCheck %s --check-prefix=CONDITIONAL

#include "Scenario.h"

__global__ void fill(int *Out, int Count) {
  for (int I = 0; I < Count; ++I) {
    // LAST-ITERATION: element 101 of 101
    // LAST-ITERATION: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
    // FIRST-OF-MANY: element 101 of 101
    // FIRST-OF-MANY: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Out[I] = I;
  }
}

SCENARIO(lastIteration) {
  int *Out = zeros(101);
  fill<<<1, 1>>>(Out, 101 + Bug);
  EXPECT(sum(Out, 101) == triangle(101));
}

SCENARIO(firstOfMany) {
  int *Out = zeros(Bug ? 101 : 5000);
  fill<<<1, 1>>>(Out, 5000);
  EXPECT(sum(Out, 5000) == triangle(5000));
}

SCENARIO(noIterations) {
  int *Out = zeros(1);
  fill<<<1, 1>>>(nullptr, 0);
  fill<<<1, 1>>>(Out + 1, -5);
  EXPECT(fetch(Out) == 0);
}

__global__ void twice(const int *In, int *Out, unsigned Count) {
  unsigned Stride = gridDim.x * blockDim.x;
  for (unsigned I = blockIdx.x * blockDim.x + threadIdx.x; I < Count;
       I += Stride) {
    // GRID-STRIDE: READ of size 4 at {{.*}} by thread (40,0,0) of block (3,0,0)
    // GRID-STRIDE: element 1000 of 1000
    // GRID-STRIDE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Out[I] = 2 * In[I];
  }
}

SCENARIO(gridStride) {
  int *Out = zeros(1024);
  twice<<<4, 64>>>(iota(1000), Out, 1000 + Bug);
  EXPECT(sum(Out, 1024) == 2 * triangle(1000));
}

__global__ void addDownward(const int *In, int *Out, int Top, int Bottom) {
  int Sum = 0;
  for (int I = Top; I >= Bottom; --I) {
    // DOWNWARD: is 4 bytes before the 400-byte region
    // DOWNWARD: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Sum += In[I];
  }
  *Out = Sum;
}

SCENARIO(downward) {
  int *Out = zeros(1);
  addDownward<<<1, 1>>>(iota(100), Out, 99, Bug ? -1 : 0);
  EXPECT(fetch(Out) == triangle(100));
}

__global__ void fillRange(int *Begin, const int *End) {
  for (int *P = Begin; P != End; ++P) {
    // POINTER-WALK: element 100 of 100
    // POINTER-WALK: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    *P = 1;
  }
}

SCENARIO(pointerWalk) {
  int *Out = zeros(100);
  fillRange<<<1, 1>>>(Out, Out + 100 + Bug);
  EXPECT(sum(Out, 100) == 100);
}

__global__ void find(const int *In, int *Out, int Limit, int Wanted) {
  for (int I = 0; I < Limit; ++I) {
    // EARLY-BREAK: element 50 of 50
    // EARLY-BREAK: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    if (In[I] == Wanted) {
      *Out = I;
      break;
    }
  }
}

SCENARIO(earlyBreak) {
  int *Out = zeros(1);
  find<<<1, 1>>>(iota(50), Out, 100000, 49 + Bug);
  EXPECT(fetch(Out) == 49);
}

__global__ void markSmall(const int *In, int *Out, int Count, int Limit) {
  for (int I = 0; I < Count; ++I) {
    if (In[I] >= Limit)
      continue;
    // CONDITIONAL: element 50 of 50
    // CONDITIONAL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Out[I] = 1;
  }
}

SCENARIO(conditional) {
  int *Out = zeros(50);
  markSmall<<<1, 1>>>(iota(1000), Out, 1000, 50 + Bug);
  EXPECT(sum(Out, 50) == 50);
}
