// Code whose checks are turned off when it is compiled.
// RUN: %compile -fsanitize=cuda-thread -fsanitize-ignorelist=%S/Inputs/ignorelist.txt -Werror %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: %t ignored 2>&1 | %passed
// RUN: not %t caller 2>&1 | FileCheck %s -DNAME=around
// RUN: not %t otherCheck 2>&1 | FileCheck %s -DNAME=onlyUninit
// RUN: not %t markedOtherCheck 2>&1 | FileCheck %s -DNAME=markedUninit

// CHECK: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}} in {{(void )?}}[[NAME]]{{[(<]}}

#include "Scenario.h"

#include <cudasan/cudasan.h>

namespace scope {
template <class T> __device__ void byName(T *Out, int Index) {
  atomicAdd(&Out[Index], 1);
}
} // namespace scope

CUDASAN_NO_SANITIZE("cuda-address", "cuda-race")
__device__ void marked(int *Out, int Index) { Out[Index] += 1; }

__global__ void around(int *Out, int Inner, int Own) {
  scope::byName(Out, Inner);
  marked(Out, Inner);
  Out[Own] = threadIdx.x;
}

__global__ void onlyUninit(int *Words, int Index) { Words[Index] *= 2; }

template <class T>
CUDASAN_NO_SANITIZE("cuda-uninit")
__global__ void markedUninit(T *Words, int Index) {
  Words[Index] *= 2;
}

SCENARIO(ignored) {
  int *Fresh = zeros(4);
  around<<<1, Bug ? 64 : 1>>>(Fresh, 3 + Bug, 0);
  if (Bug)
    CUDA(cudaMalloc(&Fresh, 4 * sizeof(int)));
  onlyUninit<<<1, 1>>>(Fresh, 3);
  markedUninit<<<1, 1>>>(Fresh, 2);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(caller) {
  int *Out = zeros(4);
  around<<<1, 1>>>(Out, 0, 3 + Bug);
  EXPECT(sum(Out, 4) == 2);
}

SCENARIO(otherCheck) {
  int *Out = iota(4);
  onlyUninit<<<1, 1>>>(Out, 3 + Bug);
  EXPECT(sum(Out, 4) == 9);
}

SCENARIO(markedOtherCheck) {
  int *Out = iota(4);
  markedUninit<<<1, 1>>>(Out, 3 + Bug);
  EXPECT(sum(Out, 4) == 9);
}
