// A program of two files has one tool, which leaves the checks as they are.
// RUN: %cudasan-nvcc -O2 %device-flag -cudart=shared -I%S/../Inputs -fsanitize=cuda-address,cuda-thread \
// RUN:   -fcudasan-tool=%S/Inputs/Counter.cu %s %S/Inputs/Increment.cu -o %t
// RUN: %t 2>&1 | FileCheck %s --implicit-check-not='{{.}}'
// RUN: not %t counts 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t reset 2>&1 | FileCheck %s --check-prefix=UNWRITTEN

// CHECK:      the tool starts
// CHECK-NEXT: 11 atomics
// CHECK-NEXT: passed
// CHECK-NEXT: 1 atomics
// CHECK-NEXT: 4 launches, no report

// OVERFLOW:      SUMMARY: CudaSanitizer: global-buffer-overflow
// OVERFLOW-NEXT: 6 atomics
// OVERFLOW-NEXT: 2 launches, global-buffer-overflow
// UNWRITTEN:     launches, uninitialized-read

#include "Scenario.h"

void incrementElsewhere(int *Total);

double Launches = 0.5;

__global__ void add(int *Totals, int Index) {
  if (atomicAdd(&Totals[Index], 1) < 0)
    __trap();
}

SCENARIO(counts) {
  int *Total = zeros(1);
  incrementElsewhere(Total);
  add<<<1, 1>>>(Total, Bug);
  EXPECT(fetch(Total) == 6 && Launches == 0.5);
}

SCENARIO(reset) {
  incrementElsewhere(zeros(1));
  CUDA(cudaDeviceReset());
  int *Total = zeros(1);
  if (Bug)
    CUDA(cudaMalloc(&Total, sizeof(int)));
  add<<<1, 1>>>(Total, 0);
  EXPECT(fetch(Total) == 1);
}
