// Objects from the host compiler can be mixed in, and it can do the link.
// RUN: %host-cxx -g -I%cuda-path/include -c %S/../Inputs/Allocate.cpp -o %t.host.o
// RUN: %compile -O2 -c %s -o %t.o
// RUN: %compile %t.o %t.host.o -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t hostObject 2>&1 | FileCheck %s --check-prefix=HOST-OBJECT
// On the CPU device, the object would otherwise serve the other's calls.
// RUN: objcopy --wildcard --localize-symbol='cuda*' %t.o %t.local.o && \
// RUN:   %host-cxx %t.local.o %t.host.o %cudart -o %t.host-linked
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %t.host-linked 2>&1 | %passed
// RUN: not %t.host-linked hostObject 2>&1 | FileCheck %s --check-prefix=HOST-OBJECT
// RUN: not %t.host-linked ownObject 2>&1 | FileCheck %s --check-prefix=OWN-OBJECT

#include "Scenario.h"

int *allocateElsewhere(size_t Count);
void freeElsewhere(void *Array);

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

__global__ void fillFirst(int *const *Table) { Table[0][threadIdx.x] = 1; }

// The larger array takes the address of one that the other object has freed,
// and no launch names it.
SCENARIO(replacedElsewhere) {
  int **Table = (int **)zeros(2), *Old = zeros(4);
  fill<<<1, 4>>>(Old);
  freeElsewhere(Old);
  int *New = allocateElsewhere(100);
  CUDA(cudaMemcpy(Table, &New, sizeof New, cudaMemcpyDefault));
  fillFirst<<<1, 100>>>(Table);
  EXPECT(sum(New, 100) == 100);
  CUDA(cudaFree(New));
  freeElsewhere(Table);
}
