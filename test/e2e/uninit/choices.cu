// A branch that only chooses a value is no use of its condition. The value
// depends on that, and may be discarded.
// RUN: %compile %level -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t ternary 2>&1 | FileCheck %s --check-prefix=TERNARY
// RUN: not %t armLoads 2>&1 | FileCheck %s --check-prefix=ARM-LOADS
// RUN: not %t either 2>&1 | FileCheck %s --check-prefix=EITHER
// RUN: not %t cases 2>&1 | FileCheck %s --check-prefix=CASES
// RUN: not %t loop 2>&1 | FileCheck %s --check-prefix=LOOP

#include "Inputs/Memory.h"

// The bug is to take one too many for valid. The barriers keep the optimizer
// from moving the branches under the test of validity.
constexpr int Written = 20;

static void run(void (*Kernel)(const int *, int *, unsigned), bool Bug) {
  int *Out = zeros(32);
  Kernel<<<1, 32>>>(ones(Written), Out, Written + Bug);
  EXPECT(sum(Out, 32) == Written);
}

__device__ void keepIfValid(int Value, int *Out, unsigned Valid) {
  __syncthreads();
  if (threadIdx.x < Valid)
    Out[threadIdx.x] = Value;
}

__global__ void byTernary(const int *In, int *Out, unsigned Valid) {
  // TERNARY: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  const int Value = In[threadIdx.x];
  keepIfValid(Value > 0 ? Value : 0, Out, Valid);
}

SCENARIO(ternary) { run(byTernary, Bug); }

// Neither arm brings the unwritten value itself.
__global__ void byLoad(const int *In, int *Out, unsigned Valid) {
  int Result = 2;
  // ARM-LOADS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  if (In[threadIdx.x] > 0)
    Result = In[0];
  keepIfValid(Result, Out, Valid);
}

SCENARIO(armLoads) { run(byLoad, Bug); }

// Both tests lead to the first arm.
__global__ void byEither(const int *In, int *Out, unsigned Valid) {
  // EITHER: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  const int Value = In[threadIdx.x];
  keepIfValid(threadIdx.x % 2 || Value > 0 ? In[1] : In[2] + 1, Out, Valid);
}

SCENARIO(either) { run(byEither, Bug); }

__device__ __noinline__ int half(int Value) { return Value / 2; }

__global__ void bySwitch(const int *In, int *Out, unsigned Valid) {
  int Result = 0;
  // CASES: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  switch (In[threadIdx.x]) {
  case 0:
    Result = int(sinf(Valid));
    break;
  case 1:
    Result = half(blockDim.x / 16);
    break;
  default:
    Result = In[0];
  }
  keepIfValid(Result, Out, Valid);
}

SCENARIO(cases) { run(bySwitch, Bug); }

// The count of trips is a use, since the loop might never end.
__global__ void byLoop(const int *In, int *Out, unsigned Valid) {
  int Steps = 0;
  // LOOP: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  for (int Left = threadIdx.x < Valid ? In[threadIdx.x] : 0; Left; Left /= 3)
    ++Steps;
  keepIfValid(Steps, Out, Written);
}

SCENARIO(loop) { run(byLoop, Bug); }
