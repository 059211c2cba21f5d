// <cudasan/cudasan.h> marks and asserts ranges, from the host and the device.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t hostMarksWritten 2>&1 | FileCheck %s --check-prefix=HOST-MARKS-WRITTEN
// RUN: not %t hostMarksUnwritten 2>&1 | FileCheck %s --check-prefix=HOST-MARKS-UNWRITTEN
// RUN: not %t hostAsserts 2>&1 | FileCheck %s --check-prefix=HOST-ASSERTS
// RUN: not %t deviceMarksWritten 2>&1 | FileCheck %s --check-prefix=DEVICE-MARKS-WRITTEN
// RUN: not %t deviceMarksUnwritten 2>&1 | FileCheck %s --check-prefix=DEVICE-MARKS-UNWRITTEN
// RUN: not %t deviceAsserts 2>&1 | FileCheck %s --check-prefix=DEVICE-ASSERTS

#include "Inputs/Memory.h"
#include <cudasan/cudasan.h>

__global__ void isSet(const int *In, int *Out) {
  // HOST-MARKS-WRITTEN: is 124 bytes inside
  // HOST-MARKS-WRITTEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+5]]:
  // HOST-MARKS-UNWRITTEN: is 8 bytes inside
  // HOST-MARKS-UNWRITTEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+3]]:
  // DEVICE-MARKS-WRITTEN: is 124 bytes inside
  // DEVICE-MARKS-WRITTEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = In[threadIdx.x] != 0;
}

static void expectSet(const int *In) {
  int *Out = fresh(32);
  isSet<<<1, 32>>>(In, Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(hostMarksWritten) {
  int *Data = fresh(32);
  cudasan_mark_written(Data, 128 - 4 * Bug);
  expectSet(Data);
}

SCENARIO(hostMarksUnwritten) {
  int *Data = ones(32);
  cudasan_mark_unwritten(Data + 2, 4);
  EXPECT(fetch(Data + 2) == Pattern);
  if (!Bug)
    setOnes(Data + 2, 1);
  expectSet(Data);
}

SCENARIO(hostAsserts) {
  int *Data = ones(30);
  CUDA(cudaMemcpy(Data + 30, &Pattern, 4, cudaMemcpyDefault));
  // HOST-ASSERTS: is 124 bytes inside the 128-byte region
  // HOST-ASSERTS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]
  cudasan_assert_written(Data, 124 + 4 * Bug);
}

__global__ void markWritten(int *Data, size_t Size) {
  cudasan_mark_written(Data, Size);
}

SCENARIO(deviceMarksWritten) {
  int *Data = fresh(32);
  markWritten<<<1, 1>>>(Data, 128 - 4 * Bug);
  expectSet(Data);
}

__global__ void recycleTile(int *Out, bool Refills) {
  __shared__ int Tile[4];
  Tile[threadIdx.x] = 1;
  cudasan_mark_unwritten(Tile, sizeof Tile);
  if (Refills)
    Tile[threadIdx.x] = 2;
  // DEVICE-MARKS-UNWRITTEN: shared variable 'Tile'
  // DEVICE-MARKS-UNWRITTEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  *Out = 4 - Tile[0];
}

SCENARIO(deviceMarksUnwritten) {
  int *Out = fresh(1);
  recycleTile<<<1, 1>>>(Out, !Bug);
  EXPECT(fetch(Out) == 2);
}

__global__ void assertWritten(const int *Data, size_t Size) {
  // DEVICE-ASSERTS: is 124 bytes inside the 128-byte region
  // DEVICE-ASSERTS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  cudasan_assert_written(Data, Size);
}

SCENARIO(deviceAsserts) {
  assertWritten<<<1, 1>>>(ones(31), 124 + 4 * Bug);
  CUDA(cudaDeviceSynchronize());
}
