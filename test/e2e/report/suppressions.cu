// Reports that the user has asked not to see. The program goes on past them.
// RUN: %compile -fsanitize=cuda-thread -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t everyKind 2>&1 | FileCheck %s --check-prefix=FIRST
// RUN: env CUDASAN_OPTIONS=detect_leaks=1:suppressions=%S/Inputs/all.supp %t everyKind 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNUSED --implicit-check-not=CudaSanitizer
// RUN: not env CUDASAN_OPTIONS=suppressions=%S/Inputs/all.supp %t otherCaller 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OTHER
// RUN: not env CUDASAN_OPTIONS=suppressions=%s %t 2>&1 | FileCheck %s --check-prefix=MALFORMED
// RUN: not env CUDASAN_OPTIONS=suppressions=%t.none %t 2>&1 | FileCheck %s --check-prefix=MISSING

// FIRST: SUMMARY: CudaSanitizer: global-buffer-overflow
// UNUSED: CudaSanitizer: unused suppression: {{.*}}all.supp:9: double-free:nothing*here
// OTHER: #1 spy(
// MALFORMED: fatal: {{.*}}suppressions.cu:1: expected KIND:PATTERN
// MISSING: fatal: cannot read the suppressions '{{.*}}.none': No such file

// RUN: env CUDASAN_OPTIONS='kernel_name_exclude=^(peek|spy)$' %t otherCaller 2>&1 | FileCheck %s --check-prefix=QUIET
// RUN: not env CUDASAN_OPTIONS=kernel_name=_Z3spy %t otherCaller 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: not env CUDASAN_OPTIONS='kernel_name=(' %t 2>&1 | FileCheck %s --check-prefix=PATTERN
// RUN: not env CUDASAN_OPTIONS=launch_skip=2 %t launches 2>&1 | FileCheck %s --check-prefix=THIRD
// RUN: env CUDASAN_OPTIONS=launch_skip=1:launch_count=1 %t launches 2>&1 | %passed

// QUIET-NOT: ERROR
// QUIET: passed
// PATTERN: fatal: option 'kernel_name' {{.*}} not a regular expression
// THIRD: element 6 of 4

#include "Scenario.h"

__device__ __noinline__ int load(const int *In, int Index) { return In[Index]; }

__global__ void peek(const int *In, int Index, int *Out) {
  atomicAdd(Out, 1 + (load(In, Index) == -1));
}

__global__ void spy(const int *In, int Index, int *Out) {
  *Out = load(In, Index);
}

__global__ void twice(int *Words) { Words[threadIdx.x] *= 2; }

__global__ void collide(int *Out, int Mask) {
  __shared__ int Words[64];
  Words[threadIdx.x & Mask] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = Words[1] % 32;
}

__global__ void diverge(int *Out, int Limit) {
  if (threadIdx.x < Limit) {
    __syncthreads();
    Out[threadIdx.x] = 1;
  } else {
    __syncthreads();
  }
}

static void leak(bool Bug) {
  int *Fresh = nullptr;
  CUDA(cudaMalloc(&Fresh, 32 * sizeof(int)));
  if (!Bug)
    CUDA(cudaMemset(Fresh, 0, 32 * sizeof(int)));
  twice<<<1, 32>>>(Fresh);
}

SCENARIO(everyKind) {
  int *In = zeros(4), *Out = zeros(64);
  peek<<<8, 64>>>(In, 3 + Bug, Out);
  EXPECT(fetch(Out) == 8 * 64);
  leak(Bug);
  collide<<<1, 64>>>(Out, Bug ? 31 : 63);
  EXPECT(sum(Out, 64) == 64);
  diverge<<<1, 64>>>(Out, Bug ? 32 : 64);
  cudaMemset(In, 0, (4 + Bug) * sizeof(int));
  CUDA(cudaFree(In));
  CUDA(cudaFree(Out));
}

SCENARIO(otherCaller) {
  int *In = zeros(4), *Out = zeros(1);
  peek<<<1, 1>>>(In, 3 + Bug, Out);
  spy<<<1, 1>>>(In, 3 + Bug, Out);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(launches) {
  int *In = zeros(4), *Out = zeros(1);
  for (const int Index : {4, 3, 6})
    peek<<<1, 1>>>(In, Bug ? Index : 0, Out);
  EXPECT(fetch(Out) == 3);
}
