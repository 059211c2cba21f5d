// A block of 1024 threads launches only with 64 registers or fewer, so checks
// must not push a kernel past that.
// RUN: %plain-usage -O2 %s 2>&1 | FileCheck %s --check-prefix=NEARLY
// RUN: %kernel-usage -O2 %s 2>&1 | FileCheck %s --check-prefix=FITS

// With no ptxas to measure it, the kernel gets no cap and shows the danger.
// RUN: %kernel-usage -O2 -mllvm -cudasan-ptxas= %s 2>&1 | FileCheck %s --check-prefix=OVER

// A kernel that never fitted is not squeezed, and the user's own limit holds.
// RUN: %kernel-usage -O2 -DLIVE=100 %s 2>&1 | FileCheck %s --check-prefix=OVER
// RUN: %kernel-usage -O2 -DLIVE=100 -Xcuda-ptxas -maxrregcount=64 %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FITS

// NEARLY: Used {{5[0-9]|6[0-4]}} registers
// FITS: Used {{[1-5][0-9]|6[0-4]}} registers
// OVER: Used {{6[5-9]|[7-9][0-9]|[12][0-9][0-9]}} registers

#ifndef LIVE
#define LIVE 48
#endif

__global__ void accumulate(float *Out, const float *In, const int *Index,
                           int N) {
  float Sums[LIVE] = {};
#pragma nounroll
  for (int I = 0; I < N; ++I) {
    const float X = In[Index[I]];
#pragma unroll
    for (int J = 0; J < LIVE; ++J)
      Sums[J] = Sums[J] * X + float(J);
  }
#pragma unroll
  for (int J = 0; J < LIVE; ++J)
    Out[threadIdx.x * LIVE + J] = Sums[J];
}
