// Loads under short branches, and atomics in a row, are tested together. A load
// that was skipped is not read, and one that ran is not forgotten.
// RUN: %compile %level -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t skipped 2>&1 | FileCheck %s --check-prefix=SKIPPED
// RUN: not %t eitherSide 2>&1 | FileCheck %s --check-prefix=EITHER-SIDE
// RUN: not %t nested 2>&1 | FileCheck %s --check-prefix=NESTED
// RUN: not %t absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not %t overwritten 2>&1 | FileCheck %s --check-prefix=OVERWRITTEN
// RUN: not %t atomics 2>&1 | FileCheck %s --check-prefix=ATOMICS
// RUN: not %t localSums 2>&1 | FileCheck %s --check-prefix=LOCAL-SUMS
// RUN: not %t columns 2>&1 | FileCheck %s --check-prefix=COLUMNS
// RUN: not %t twoSums 2>&1 | FileCheck %s --check-prefix=TWO-SUMS

#include "Inputs/Memory.h"

template <typename T>
__global__ void addRows(const T *In, int *Out, int Count) {
  T Sum = 0;
#pragma unroll
  for (int Row = 0; Row < 16; ++Row)
    if (const int I = Row * 2 + int(threadIdx.x); I < Count)
      // SKIPPED: by thread (1,0,0)
      // SKIPPED: element 27 of 32
      // SKIPPED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
      Sum += In[I];
  Out[threadIdx.x] = int(Sum);
}

template <typename T> static void addFirst(int Count) {
  int *Out = zeros(2);
  addRows<<<1, 2>>>(ones<T>(27), Out, Count);
  EXPECT(sum(Out, 2) == 27);
}

SCENARIO(skipped) {
  addFirst<uint8_t>(27);
  addFirst<double>(27);
  addFirst<float>(27 + Bug);
}

__global__ void splice(const int *Left, const short *Right, int *Out,
                       unsigned Split) {
  int Value = 0;
  if (threadIdx.x < Split)
    Value = Left[threadIdx.x] * 3;
  else
    // EITHER-SIDE: by thread (31,0,0)
    // EITHER-SIDE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Value = Right[threadIdx.x - Split] != 0;
  Out[threadIdx.x] = Value;
}

SCENARIO(eitherSide) {
  int *Out = zeros(32);
  splice<<<1, 32>>>(ones(11), ones<short>(21 - Bug), Out, 11);
  EXPECT(sum(Out, 32) == 11 * 3 + 21);
}

__global__ void addNeighbour(const int *In, int *Out, unsigned Count,
                             unsigned Pairs) {
  int Sum = 0;
  if (threadIdx.x < Count) {
    Sum = In[threadIdx.x];
    if (threadIdx.x >= Pairs)
      // NESTED: by thread (9,0,0)
      // NESTED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
      Sum += In[threadIdx.x + 10];
  }
  Out[threadIdx.x] = Sum;
}

SCENARIO(nested) {
  int *Out = zeros(32);
  addNeighbour<<<1, 32>>>(ones(20 - Bug), Out, 10, 4);
  EXPECT(sum(Out, 32) == 16);
}

__global__ void addBias(const int *In, const int *Bias, int *Out) {
  // ABSENT: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  const int Extra = Bias ? Bias[threadIdx.x] : 0;
  // The pattern leads to the slow path, which must leave the bias alone.
  Out[threadIdx.x] = (In[threadIdx.x] == int(Pattern)) + Extra;
}

SCENARIO(absent) {
  int *In = zeros(2), *Out = zeros(2);
  CUDA(cudaMemcpy(In, &Pattern, sizeof Pattern, cudaMemcpyDefault));
  addBias<<<1, 2>>>(In, Bug ? ones(1) : nullptr, Out);
  EXPECT(sum(Out, 2) == 1);
}

__global__ void takeTwice(int *Cells, int *Out, unsigned Count) {
  int *Own = Cells + threadIdx.x;
  // OVERWRITTEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  const int First = threadIdx.x < Count ? *Own : 0;
  Cells[threadIdx.x * Count / 8] = 5;
  Out[threadIdx.x] = First + (threadIdx.x < Count ? *Own : 0);
}

SCENARIO(overwritten) {
  int *Out = zeros(32);
  takeTwice<<<1, 32>>>(ones(8 - Bug), Out, 8);
  EXPECT(sum(Out, 32) == 8 * 6);
}

__global__ void countAll(int *Counts) {
#pragma unroll
  for (int I = 0; I < 12; ++I)
    // ATOMICS: element 11 of 32
    // ATOMICS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    atomicAdd(Counts + I, 1);
  // These leave the pattern, and then read it.
  atomicAdd(Counts, int(Pattern) - 2);
  atomicSub(Counts, int(Pattern) - 2);
  Counts[11] = 2;
}

SCENARIO(atomics) {
  int *Counts = ones(12 - Bug);
  countAll<<<1, 1>>>(Counts);
  EXPECT(sum(Counts, 12) == 24);
}

static __device__ int sumOverHalf(int Value) {
  for (int Distance = 8; Distance > 0; Distance /= 2)
    Value += __shfl_xor_sync(~0U, Value, Distance);
  return Value;
}

// The upper half of the warp adds up what it may, and drops it.
__global__ void addTwoSums(const int *X, const int *Y, int *Out) {
  const int First = sumOverHalf(X[threadIdx.x]);
  // TWO-SUMS: element 15 of 32
  // TWO-SUMS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  const int Second = sumOverHalf(Y[threadIdx.x]);
  if (threadIdx.x == 0)
    *Out = First + Second;
}

SCENARIO(twoSums) {
  int *Out = zeros(1);
  addTwoSums<<<1, 32>>>(ones(16), ones(16 - Bug), Out);
  EXPECT(fetch(Out) == 32);
}

// The sums of unwritten elements wait in a local array, and one is picked.
__global__ void pickSum(const int *In, int *Out, int Row, int Picked) {
  int Sums[8] = {};
#pragma unroll
  for (int I = 0; I < 4; ++I)
    // LOCAL-SUMS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Sums[Row + I] = In[I] + 1;
  *Out = Sums[Picked];
}

SCENARIO(localSums) {
  int *Out = zeros(1);
  pickSum<<<1, 1>>>(ones(3), Out, 4, 6 + Bug);
  EXPECT(fetch(Out) == 2);
}

// The slow path has to work these addresses out for itself.
__global__ void addColumn(const int *In, int *Out, int Rows, int Width) {
  int Sum = 0;
  for (int Row = 0; Row < Rows; ++Row)
    // COLUMNS: element 31 of 32
    // COLUMNS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Sum += In[Row * Width + threadIdx.x];
  Out[threadIdx.x] = Sum;
}

SCENARIO(columns) {
  int *Out = zeros(2);
  addColumn<<<1, 2>>>(ones(32 - Bug), Out, 16, 2);
  EXPECT(sum(Out, 2) == 32);
}
