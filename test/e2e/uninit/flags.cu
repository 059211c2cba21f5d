// The check can be on alone, off alone, or go on after a report.
// RUN: %compile -fno-sanitize=cuda-address -fsanitize=cuda-uninit -O2 %s -o %t.alone
// RUN: %t.alone 2>&1 | %passed
// RUN: not %t.alone twoSites 2>&1 | FileCheck %s --check-prefix=FIRST --implicit-check-not=SUMMARY
// RUN: %compile -fno-sanitize=cuda-uninit -O2 %s -o %t.off
// RUN: %t.off twoSites 2>&1 | %passed
// RUN: %compile -fsanitize-recover=cuda-address -O2 %s -o %t.recover
// RUN: %t.recover 2>&1 | %passed
// RUN: not %t.recover twoSites 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=FIRST,RECOVER --implicit-check-not=SUMMARY
// RUN: not %t.recover twoSites 2>/dev/null | %passed

#include "Inputs/Memory.h"

__global__ void twice(const int *In, int *Out) {
  // FIRST: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 2 * In[threadIdx.x];
}

__global__ void negate(const int *In, int *Out) {
  // RECOVER: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = -In[threadIdx.x];
}

// Many threads fail at each site, in each of several launches.
SCENARIO(twoSites) {
  int *In = ones(Bug ? 16 : 32), *Out = fresh(32);
  for (int Round = 0; Round < 3; ++Round) {
    twice<<<1, 32>>>(In, Out);
    EXPECT(sum(Out, 16) == 32);
    negate<<<1, 32>>>(In, Out);
    EXPECT(sum(Out, 16) == -16);
  }
}
