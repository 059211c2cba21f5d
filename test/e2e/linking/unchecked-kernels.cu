// The kernels that nvcc compiled are listed at exit, and what they write counts
// as written.
// REQUIRES: gpu-device
// RUN: %compile -O2 -c %s -o %t.o
// RUN: %nvcc %machine-code -ccbin %host-cxx -c %S/Inputs/Unchecked.cu -o %t.plain.o
// RUN: %compile %t.o %t.plain.o -o %t.wrapped
// RUN: %t.wrapped 2>&1 | FileCheck %s --implicit-check-not=Sanitizer
// RUN: not %t.wrapped checkedHandle 2>&1 | FileCheck %s --check-prefix=BUG

// RUN: %cudasan-nvcc %machine-code -c %S/Inputs/Unchecked.cu -DNVCC_ONLY -o %t.attached.o
// RUN: %host-cxx %t.o %t.attached.o %cudart -o %t.attached
// RUN: %t.attached 2>&1 | FileCheck %s --implicit-check-not=Sanitizer
// RUN: %compile %t.o %t.attached.o -o %t.both
// RUN: %t.both 2>&1 | FileCheck %s --implicit-check-not=Sanitizer

// RUN: %cudasan-nvcc -DNVCC_ONLY -DALONE -rdc=true -arch=sm_90 --default-stream per-thread \
// RUN:   %S/Inputs/Unchecked.cu -o %t.alone
// RUN: %t.alone 2>&1 | FileCheck %s --check-prefixes=CHECK,ALONE

// Only a source that fell back is saved as one, which fails `cudasan run`.
// RUN: rm -rf %t.plain && mkdir %t.plain && env CUDASAN_RUN_DIR=%t.plain %t.wrapped \
// RUN:   && cat %t.plain/* | FileCheck %s --check-prefix=COUNTS --implicit-check-not=fallback
// RUN: rm -rf %t.left && mkdir %t.left && env CUDASAN_RUN_DIR=%t.left %t.attached \
// RUN:   && cat %t.left/* | FileCheck %s --check-prefixes=COUNTS,FALLBACK
// COUNTS: "launches": 3,"checked": 1,
// FALLBACK: "type":"fallback","kernel":"byChevrons(int*)"
// FALLBACK: "type":"fallback","kernel":"byHandle(int*)"

// CHECK: CudaSanitizer: warning: these kernels ran unchecked:
// CHECK-NEXT: byChevrons(int*)
// CHECK-NEXT: byHandle(int*)
// CHECK-NOT: increment
// ALONE: warning: no checked kernel ran

#include "Scenario.h"

void writeTwos(int *Out);

__global__ void increment(int *Array) {
  // BUG: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  ++Array[threadIdx.x];
}

SCENARIO(checkedHandle) {
  int *Array;
  CUDA(cudaMalloc(&Array, 32 * sizeof(int)));
  writeTwos(Array);
  cudaKernel_t Handle;
  CUDA(cudaGetKernel(&Handle, increment));
  void *Arguments[] = {&Array};
  CUDA(cudaLaunchKernel((const void *)Handle, 1, 32 + Bug, Arguments, 0,
                        nullptr));
  EXPECT(sum(Array, 32) == 96);
}
