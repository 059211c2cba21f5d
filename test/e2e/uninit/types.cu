// Bools, halves and vector types are followed as ints are.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t boolean 2>&1 | FileCheck %s --check-prefix=BOOLEAN
// RUN: not %t halves 2>&1 | FileCheck %s --check-prefix=HALVES
// RUN: not %t packed 2>&1 | FileCheck %s --check-prefix=PACKED
// RUN: not %t accumulator 2>&1 | FileCheck %s --check-prefix=ACCUMULATOR
// RUN: not %t updated 2>&1 | FileCheck %s --check-prefix=UPDATED

#include "Inputs/Memory.h"
#include <cuda_fp16.h>

__global__ void visit(const bool *IsVisited, int *Out) {
  // BOOLEAN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  if (IsVisited[threadIdx.x])
    Out[threadIdx.x] = 1;
}

SCENARIO(boolean) {
  int *Out = zeros(32);
  visit<<<1, 32>>>(ones<bool>(32 - Bug), Out);
  EXPECT(sum(Out, 32) == 32);
}

__global__ void countPositive(const __half *In, int *Out) {
  // HALVES: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  if (__hgt(In[threadIdx.x], __float2half(0)))
    Out[threadIdx.x] = 1;
}

SCENARIO(halves) {
  int *Out = zeros(32);
  countPositive<<<1, 32>>>(ones<__half>(32 - Bug), Out);
  EXPECT(sum(Out, 32) == 32);
}

__global__ void pack(const int *In, int2 *Out) {
  // PACKED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = make_int2(In[threadIdx.x] * 2, 1);
}

SCENARIO(packed) {
  int *Out = zeros(64);
  pack<<<1, 32>>>(ones(32 - Bug), reinterpret_cast<int2 *>(Out));
  EXPECT(sum(Out, 64) == 96);
}

// Adding to a double NaN keeps its bits, so the sum still looks like the poison.
__global__ void accumulate(double2 *Out, int Count, bool Clears) {
  double2 Sum;
  Sum.x = 0;
  if (Clears)
    Sum.y = 0;
  for (int I = 0; I < Count; ++I) {
    Sum.x += I;
    // ACCUMULATOR: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Sum.y += 1;
  }
  *Out = Sum;
}

SCENARIO(accumulator) {
  double2 *Out = fresh<double2>(1), Sum;
  accumulate<<<1, 1>>>(Out, 5, !Bug);
  CUDA(cudaMemcpy(&Sum, Out, sizeof Sum, cudaMemcpyDefault));
  EXPECT(Sum.x == 10 && Sum.y == 5);
}

// The last field stays unwritten, and is only copied.
__global__ void update(int4 *Points) {
  int4 Point = Points[threadIdx.x];
  Point.x = Point.y = Point.z = 1;
  Points[threadIdx.x] = Point;
}

__global__ void getField(const int *Fields, int Field, int *Out) {
  // UPDATED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = Fields[4 * threadIdx.x + Field] == 1;
}

SCENARIO(updated) {
  int *Fields = fresh(128), *Out = zeros(32);
  update<<<1, 32>>>(reinterpret_cast<int4 *>(Fields));
  getField<<<1, 32>>>(Fields, Bug ? 3 : 0, Out);
  EXPECT(sum(Out, 32) == 32);
}
