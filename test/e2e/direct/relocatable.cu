// Under a device link, two objects may have one kernel, and their plans may differ.
// RUN: %compile -O1 -fgpu-rdc -fcudasan-direct-launch -DOTHER -c %s -o %t.other.o
// RUN: %compile -O2 -fgpu-rdc -fcudasan-direct-launch -c %s -o %t.o
// RUN: %compile -fgpu-rdc %t.o %t.other.o -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=verbosity=1 %t 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not %t proved 2>&1 | FileCheck %s --check-prefix=PROVED
// RUN: not %t called 2>&1 | FileCheck %s --check-prefix=CALLED

// COUNT: [[#LAUNCHES:]] checked launches
// COUNT: [[#LAUNCHES]] of the launches were direct

#include <cuda_runtime.h>

__device__ int elementOf(const int *Array, int Index);
void gatherElsewhere(int *Out, const int *In, int Shift);

template <class T> __global__ void gather(T *Out, const T *In, int Shift) {
  // PROVED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = elementOf(In, int(threadIdx.x) + Shift);
}

#ifdef OTHER
__device__ int elementOf(const int *Array, int Index) {
  // CALLED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  return Array[Index];
}

void gatherElsewhere(int *Out, const int *In, int Shift) {
  gather<<<1, 32>>>(Out, In, Shift);
}
#else
#include "Scenario.h"

SCENARIO(proved) {
  int *Out = zeros(32 - Bug);
  gather<<<1, 32>>>(Out, iota(32), 0);
  EXPECT(sum(Out, 32) == triangle(32));
}

SCENARIO(called) {
  int *Out = zeros(32);
  gatherElsewhere(Out, iota(32), Bug);
  EXPECT(sum(Out, 32) == triangle(32));
}
#endif
