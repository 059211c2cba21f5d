// track_unused_memory lists what was never written, and is not an error.
// RUN: %compile -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=track_unused_memory=1 %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=track_unused_memory=1 %t wholly 2>&1 | FileCheck %s --check-prefix=WHOLLY
// RUN: env CUDASAN_OPTIONS=track_unused_memory=1 %t partly 2>&1 | FileCheck %s --check-prefix=PARTLY
// RUN: env CUDASAN_OPTIONS=track_unused_memory=1 %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %t wholly 2>&1 | %passed

#include "Inputs/Memory.h"

// The pattern is data like any other.
__global__ void fill(int *Out) { Out[threadIdx.x] = Pattern; }

static void fillAndWait(int *Out, int Count) {
  fill<<<1, Count>>>(Out);
  EXPECT(fetch(Out) == Pattern);
}

SCENARIO(wholly) {
  int *Array;
  // WHOLLY-DAG: {{(^| )1200[ -]}}
  // WHOLLY-DAG: unused.cu:[[@LINE+1]]
  CUDA(cudaMalloc(&Array, 1200));
  fillAndWait(Bug ? fresh(300) : Array, 300);
}

SCENARIO(partly) {
  int *Array;
  // PARTLY-DAG: {{(^| )440 }}
  // PARTLY-DAG: {{ 1200[ -]}}
  // PARTLY-DAG: unused.cu:[[@LINE+1]]
  CUDA(cudaMalloc(&Array, 1200));
  fillAndWait(Array, Bug ? 190 : 300);
}

SCENARIO(freed) {
  int *Array;
  // FREED-DAG: {{(^| )440 }}
  // FREED-DAG: unused.cu:[[@LINE+1]]
  CUDA(cudaMalloc(&Array, 1200));
  fillAndWait(Array, Bug ? 190 : 300);
  CUDA(cudaFree(Array));
}
