// cudasan::dump prints device memory from the host.
// RUN: %compile -O2 -Werror %s -o %t
// RUN: %cudasan-clang %device-flag %arch -I%S/../Inputs %s -o %t.plain
// RUN: %t 2>&1 | FileCheck %s --implicit-check-not=CudaSanitizer
// RUN: %t.plain 2>&1 | %passed
// RUN: not %t tooMany 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t onHost 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: not %t variable 2>&1 | FileCheck %s --check-prefix=VARIABLE

#include "Scenario.h"

#include <cuda_fp16.h>
#include <cudasan/cudasan.h>

struct Sample {
  float Time;
  __half Levels[2];
};

__global__ void record(Sample *Out) {
  Out[0] = {0.5f, {1.f, -2.f}};
  Out[2].Time = 3;
}

SCENARIO(structs) {
  Sample *Samples;
  CUDA(cudaMalloc(&Samples, 3 * sizeof(Sample)));
  cudaStream_t Stream;
  CUDA(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  record<<<1, 1, 0, Stream>>>(Samples);
  // CHECK: dump-array.cu:[[@LINE+1]]: 3 elements of Sample at 0x
  cudasan::dump(Samples, 3);
  // CHECK-NEXT: [0] = {Time = 0.5, Levels = {1, -2}}
  // CHECK-NEXT: [1] = {Time = <unwritten>, Levels = {<unwritten>, <unwritten>}}
  // CHECK-NEXT: [2] = {Time = 3, Levels = {<unwritten>, <unwritten>}}
}

// CHECK-NEXT: 1000 elements of int
// CHECK:      [255] = 255
// CHECK-NEXT: <744 more dropped; see the option dump_elements>
// MANY: READ of size 4004 at {{.*}} by cudasan::dump
// MANY: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}dump-array.cu:[[@LINE+1]]
SCENARIO(tooMany) { cudasan::dump(iota(1000), 1000 + Bug); }

// CHECK-NEXT: 2 elements of unsigned char
// FREED: SUMMARY: CudaSanitizer: use-after-free
SCENARIO(freed) {
  void *Raw = iota(2);
  if (Bug)
    CUDA(cudaFree(Raw));
  cudasan::dump(Raw, 2);
}

// CHECK: [0] = 42
// HOST: may be a host pointer
// HOST: SUMMARY: CudaSanitizer: wild-access
SCENARIO(onHost) {
  int *Pinned, Pageable = 42;
  CUDA(cudaMallocHost(&Pinned, sizeof(int)));
  *Pinned = Pageable;
  cudasan::dump(Bug ? &Pageable : Pinned, 1);
}

__device__ short Table[2] = {5, -6};

// CHECK: [1] = -6
// VARIABLE: SUMMARY: CudaSanitizer: api-out-of-bounds
SCENARIO(variable) {
  void *Address;
  CUDA(cudaGetSymbolAddress(&Address, Table));
  cudasan::dump(static_cast<short *>(Address), Bug ? 1 << 30 : 2);
}
