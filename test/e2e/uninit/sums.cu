// An unwritten float in a sum is found, and the program's own NaNs pass.
// RUN: %compile %level -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t dotProduct 2>&1 | FileCheck %s
// RUN: not %t besideNaN 2>&1 | FileCheck %s
// RUN: not %t maximum 2>&1 | FileCheck %s --check-prefix=MAXIMUM

#include "Scenario.h"

#include <cmath>
#include <vector>

constexpr int Length = 16;

__global__ void dot(const float *X, const float *Y, float *Out) {
  float Sum = 0;
#pragma unroll
  for (int I = 0; I < Length; ++I)
    // CHECK: READ of size 4
    // CHECK: element 15 of 16
    // CHECK: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Sum += X[I] * Y[I];
  *Out = Sum;
}

static float *repeated(float Value, int Written) {
  float *Array = nullptr;
  CUDA(cudaMalloc(&Array, Length * sizeof(float)));
  const std::vector<float> Values(Written, Value);
  CUDA(cudaMemcpy(Array, Values.data(), Written * sizeof(float),
                  cudaMemcpyDefault));
  return Array;
}

static float dotWithTwos(float Value, int TwosWritten) {
  float *Out = repeated(0, 1), Result = 0;
  dot<<<1, 1>>>(repeated(Value, Length), repeated(2, TwosWritten), Out);
  CUDA(cudaMemcpy(&Result, Out, sizeof Result, cudaMemcpyDefault));
  return Result;
}

SCENARIO(dotProduct) { EXPECT(dotWithTwos(3, Length - Bug) == 96); }

SCENARIO(besideNaN) { EXPECT(std::isnan(dotWithTwos(NAN, Length - Bug))); }

// A maximum passes a NaN over, so it cannot share the flag of the sums.
__global__ void summarize(const float *X, const float *Y, float *Out,
                          int Count) {
  float Most = 0, Sum = 0, Squares = 0;
  for (int I = 0; I < Count; ++I) {
    // MAXIMUM: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Most = fmaxf(Most, Y[I]);
    Sum += X[I];
    Squares += X[I] * X[I];
  }
  Out[0] = Most;
  Out[1] = Sum;
  Out[2] = Squares;
}

SCENARIO(maximum) {
  float *Out = repeated(0, 1), Most = 0;
  summarize<<<1, 1>>>(repeated(3, Length), repeated(2, Length - Bug), Out,
                      Length);
  CUDA(cudaMemcpy(&Most, Out, sizeof Most, cudaMemcpyDefault));
  EXPECT(Most == 2);
}
