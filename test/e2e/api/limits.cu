// The device's stack and heap grow to hold the checks, and the program still
// reads the limits that it chose.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t recursion 2>&1 | FileCheck %s
// RUN: %compile -fsanitize=cuda-thread %level %s -o %t.threads
// RUN: %t.threads 2>&1 | %passed

#include "Scenario.h"

#include <new>

static size_t limit(cudaLimit Which) {
  size_t Bytes;
  CUDA(cudaDeviceGetLimit(&Bytes, Which));
  return Bytes;
}

__device__ __noinline__ int sumOnHeap(int Count) {
  if (Count == 0)
    return 0;
  int *Kept = new int(Count - 1);
  const int Sum = sumOnHeap(Count - 1) + *Kept;
  delete Kept;
  return Sum;
}

__global__ void useHeap(int Count, int *Out) { *Out = sumOnHeap(Count); }

// It comes first, since a heap that is in use keeps its size.
SCENARIO(recursionOnHeap) {
  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 3 << 10));
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  int *Out = zeros(1);
  for (const int Depth : {90, 10}) {
    useHeap<<<1, 1>>>(Depth, Out);
    EXPECT(fetch(Out) == triangle(Depth));
  }
  EXPECT(limit(cudaLimitStackSize) == 3 << 10);
  EXPECT(limit(cudaLimitMallocHeapSize) == 32 << 20);
}

// nvcc gives this a frame of 16 bytes.
__device__ __noinline__ int hashOf(const int *Values, int Count) {
  // CHECK: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  return Count == 0 ? *Values : hashOf(Values + 1, Count - 1) * 3 % 1009 + 1;
}

__global__ void hash(const int *Values, int Count, int *Out) {
  *Out = hashOf(Values, Count);
}

SCENARIO(recursion) {
  for (const size_t Bytes : {1 << 10, 4 << 10, 2 << 10}) {
    CUDA(cudaDeviceSetLimit(cudaLimitStackSize, Bytes));
    const int Depth = int(Bytes / 20);
    int Expected = Depth, *Out = zeros(1);
    for (int I = 0; I < Depth; ++I)
      Expected = Expected * 3 % 1009 + 1;
    hash<<<1, 1>>>(iota(Depth + 1), Depth + Bug, Out);
    EXPECT(fetch(Out) == Expected);
    EXPECT(limit(cudaLimitStackSize) == Bytes);
  }
}
