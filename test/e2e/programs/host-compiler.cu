// Objects from the host compiler can be mixed in, and it can do the link.
// RUN: %host-cxx -g -I%cuda-path/include -c %S/../Inputs/Allocate.cpp -o %t.host.o
// RUN: %compile %level -c %s -o %t.o
// RUN: %compile %t.o %t.host.o -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t hostObject 2>&1 | FileCheck %s --check-prefix=HOST-OBJECT
// RUN: %host-cxx %t.o %t.host.o %cudart -o %t.host-linked
// RUN: %t.host-linked 2>&1 | %passed
// RUN: not %t.host-linked ownObject 2>&1 | FileCheck %s --check-prefix=OWN-OBJECT

#include "Scenario.h"

int *allocateElsewhere(size_t Count);

__global__ void fill(int *Out) {
  // HOST-OBJECT: element 32 of 32
  // HOST-OBJECT-NEXT: allocated by cudaMalloc here:
  // HOST-OBJECT-NEXT: #0 allocateElsewhere(unsigned long) {{.*}}Allocate.cpp:7
  // HOST-OBJECT: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
  // OWN-OBJECT: element 32 of 32
  // OWN-OBJECT: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

static void fillAndFree(int *Out, bool Bug) {
  fill<<<1, 32 + Bug>>>(Out);
  EXPECT(sum(Out, 32) == 32);
  CUDA(cudaFree(Out));
}

SCENARIO(hostObject) { fillAndFree(allocateElsewhere(32), Bug); }

SCENARIO(ownObject) { fillAndFree(zeros(32), Bug); }
