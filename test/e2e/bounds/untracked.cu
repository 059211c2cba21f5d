// Memory that the runtime did not see allocated can be used in silence.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed

#include "Scenario.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

SCENARIO(streamOrdered) {
  int *Out;
  CUDA(cudaMallocAsync(&Out, 64 * sizeof(int), nullptr));
  fill<<<1, 64>>>(Out);
  EXPECT(sum(Out, 64) == 64);
  CUDA(cudaFreeAsync(Out, nullptr));
}

__global__ void allocate(int **Slot) {
  *Slot = (int *)malloc(8 * sizeof(int));
  for (int I = 0; I < 8; ++I)
    (*Slot)[I] = I;
}

__global__ void consume(int **Slot, int *Out) {
  *Out = (*Slot)[7];
  free(*Slot);
}

SCENARIO(deviceHeap) {
  int **Slot = (int **)zeros(2), *Out = zeros(1);
  allocate<<<1, 1>>>(Slot);
  consume<<<1, 1>>>(Slot, Out);
  EXPECT(fetch(Out) == 7);
}
