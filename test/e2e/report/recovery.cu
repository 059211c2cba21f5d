// With -fsanitize-recover, a bad access or call is skipped, each site is
// reported once with its number of threads, and the exit status tells.
// RUN: %compile %level -fsanitize-recover=cuda-address %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t million 2>&1 | FileCheck %s --check-prefix=MILLION --implicit-check-not=SUMMARY
// RUN: not %t severalSites 2>&1 | FileCheck %s --check-prefix=SITES --implicit-check-not=SUMMARY
// RUN: not %t again 2>&1 | FileCheck %s --check-prefix=AGAIN --implicit-check-not=SUMMARY
// RUN: not %t hostCalls 2>&1 | FileCheck %s --check-prefix=HOST --implicit-check-not=SUMMARY
// RUN: not %t neverWaits 2>&1 | FileCheck %s --check-prefix=NEVER-WAITS --implicit-check-not=SUMMARY
// RUN: not %t misaligned 2>&1 | FileCheck %s --check-prefix=MISALIGNED
// RUN: env CUDASAN_OPTIONS=halt_on_error=1 not %t severalSites 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HALT --implicit-check-not=passed

#include "Scenario.h"

// A slow kernel has its report printed first, and its count at exit.
// MILLION-DAG: {{^1048576 threads failed here|failed in all: 1048576,}}
// AGAIN: 2 threads failed here
// NEVER-WAITS: passed
// NEVER-WAITS: 1 thread failed here
__global__ void add(int *Out, int Shift, int Rounds) {
  int Index = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int Round = 0; Round < Rounds; ++Round)
    // MILLION-DAG: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
    // AGAIN: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
    // NEVER-WAITS: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    atomicAdd(Out + Index + Shift, 1);
}

// MILLION-DAG: passed
SCENARIO(million) {
  constexpr int Count = 1 << 20;
  int *Out = zeros(Count), *Neighbour = zeros(Count);
  add<<<Count / 256, 256>>>(Out, Bug ? Count : 0, 1);
  EXPECT(sum(Out, Count) == (Bug ? 0 : Count));
  EXPECT(sum(Neighbour, Count) == 0);
}

// AGAIN: threads that failed in all: 6, at global-buffer-overflow
SCENARIO(again) {
  int *Out = zeros(8);
  for (int Launch = 1; Launch <= 3; ++Launch) {
    add<<<1, 8>>>(Out, 2 * Bug, 3);
    EXPECT(fetch(Out + 7) == 3 * Launch);
  }
}

SCENARIO(neverWaits) { add<<<1, 8>>>(zeros(8), Bug, 3); }

__global__ void failEverywhere(const int *In, int *Out, int *Null, int Index) {
  __shared__ int Tile[4];
  Tile[threadIdx.x] = 5;
  __syncthreads();
  // HALT: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
  // SITES: 4 threads failed here
  // SITES: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  int Value = In[Index];
  __syncthreads();
  // SITES: 1 thread failed here
  // SITES: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Value += Tile[threadIdx.x + Index - 3];
  __syncthreads();
  // SITES: SUMMARY: CudaSanitizer: null-dereference {{.*}}.cu:[[@LINE+1]]:
  Null[threadIdx.x] = 1;
  Out[threadIdx.x] = Value;
}

// A skipped load gives zero.
// SITES: passed
SCENARIO(severalSites) {
  int *Out = zeros(4);
  failEverywhere<<<1, 4>>>(iota(4), Out, Bug ? nullptr : zeros(4), 3 + Bug);
  EXPECT(sum(Out, 4) == (Bug ? 3 * 5 : 4 * (3 + 5)));
}

__global__ void freeRepeatedly(int Times) {
  void *Block = malloc(8);
  for (int I = 0; I < Times; ++I)
    // HOST: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+1]]:
    free(Block);
}

SCENARIO(hostCalls) {
  freeRepeatedly<<<1, 1>>>(1 + 2 * Bug);
  int *Array = iota(8);
  for (int I = 0; I < 3; ++I)
    // HOST: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
    cudaMemset(Array, 0, 32 + Bug);
  EXPECT(sum(Array, 8) == (Bug ? triangle(8) : 0));
  for (int I = 0; I <= Bug; ++I)
    // HOST: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+1]] in
    cudaFree(Array);
  // HOST: passed
}

__global__ void storeVector(int *Out) {
  // MISALIGNED: SUMMARY: CudaSanitizer: misaligned-access {{.*}}.cu:[[@LINE+1]]:
  *reinterpret_cast<int4 *>(Out) = make_int4(1, 2, 3, 4);
}

// MISALIGNED: passed
SCENARIO(misaligned) {
  int *Out = zeros(8);
  storeVector<<<1, 1>>>(Out + Bug);
  EXPECT(fetch(Out + Bug) == !Bug);
}
