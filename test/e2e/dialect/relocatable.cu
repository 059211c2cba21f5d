// Names that Clang leaves undefined, or of the wrong kind, in relocatable code.
// REQUIRES: gpu-device
// RUN: %nvcc-compile -dc -DCHILD %s -o %t.child.o
// RUN: %nvcc-compile -rdc=true %s %t.child.o -lcudadevrt -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t otherFile 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: not %t staticVariable 2>&1 | FileCheck %s --check-prefix=STATIC

#ifdef CHILD
// OTHER: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
__global__ void forDevice(int *Out) { ++Out[threadIdx.x]; }
__global__ void forHost(int *Out) { ++Out[threadIdx.x]; }
#else
#include "Scenario.h"

__global__ void forDevice(int *Out);
__global__ void forHost(int *Out);

// NOLINTNEXTLINE(modernize-use-nullptr): the launch has a default stream of 0.
__device__ void launch(int *Out, int Count) { forDevice<<<1, Count>>>(Out); }
__global__ void parent(int *Out, int Count) { launch(Out, Count); }

SCENARIO(otherFile) {
  int *Out = zeros(32);
  forHost<<<1, 32>>>(Out);
  parent<<<1, 1>>>(Out, 32 + Bug);
  EXPECT(sum(Out, 32) == 64);
}

static __constant__ int Table[4];

__global__ void look(int *Out, int Index) {
  // STATIC: SUMMARY: CudaSanitizer: device-variable-overflow {{.*}}.cu:[[@LINE+1]]:
  *Out = Table[Index];
}

SCENARIO(staticVariable) {
  const int Values[] = {1, 2, 3, 4};
  int *Out = zeros(1);
  CUDA(cudaMemcpyToSymbol(Table, Values, sizeof Values));
  look<<<1, 1>>>(Out, 3 + Bug);
  EXPECT(fetch(Out) == 4);
}
#endif
