// A direct copy unrolls these loops further. They must still read each element
// once, and test it, in the unrolled part and in what is left over.
// RUN: %compile -O3 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=verbosity=2 %t 2>&1 | FileCheck %s --check-prefix=DIRECT --implicit-check-not='not direct'
// RUN: not %t unrolledPart 2>&1 | FileCheck %s -DAT=5
// RUN: not %t remainder 2>&1 | FileCheck %s -DAT=36

// DIRECT: of the launches were direct

#include "Scenario.h"

__global__ void addUp(const float *In, int *Out, int Count) {
  float Sum = 0;
  // CHECK: the address is that of In{{.}}[[AT]]{{.$}}
  // CHECK: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+2]]:
  for (int I = threadIdx.x; I < Count; I += 2)
    Sum += In[I];
  Out[threadIdx.x] = int(Sum);
}

static void addUpAllBut(int Count, int Unwritten) {
  float *In;
  CUDA(cudaMalloc(&In, Count * sizeof(float)));
  for (int I = 0; I < Count; ++I)
    if (const auto Value = float(I); I != Unwritten)
      CUDA(cudaMemcpy(In + I, &Value, sizeof Value, cudaMemcpyDefault));
  int *Out = zeros(2);
  addUp<<<1, 2>>>(In, Out, Count);
  EXPECT(sum(Out, 2) == triangle(Count));
}

SCENARIO(unrolledPart) { addUpAllBut(37, Bug ? 5 : -1); }

SCENARIO(remainder) {
  for (int Count = 1; Count <= 37; ++Count)
    addUpAllBut(Count, Bug ? 36 : -1);
}
