// Atomics, memory intrinsics and vector accesses are checked over their whole
// length.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t atomicUpdate 2>&1 | FileCheck %s --check-prefix=ATOMIC-UPDATE
// RUN: not %t compareAndSwap 2>&1 | FileCheck %s --check-prefix=COMPARE-AND-SWAP
// RUN: not %t copyFrom 2>&1 | FileCheck %s --check-prefix=COPY-FROM
// RUN: not %t copyTo 2>&1 | FileCheck %s --check-prefix=COPY-TO
// RUN: not %t setBytes 2>&1 | FileCheck %s --check-prefix=SET-BYTES
// RUN: not %t straddle 2>&1 | FileCheck %s --check-prefix=STRADDLE

#include "Scenario.h"

__global__ void count(int *Bins) {
  // The summary skips the frame in the toolkit's header.
  // ATOMIC-UPDATE: of size 4 at {{.*}} by thread (8,0,0)
  // ATOMIC-UPDATE: is 0 bytes after the 32-byte region
  // ATOMIC-UPDATE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:{{[0-9]+}} in count(int*)
  atomicAdd(&Bins[threadIdx.x], 1);
}

SCENARIO(atomicUpdate) {
  int *Bins = zeros(8);
  count<<<4, 8 + Bug>>>(Bins);
  EXPECT(sum(Bins, 8) == 32);
}

__global__ void claim(int *Slots, int Index) {
  // COMPARE-AND-SWAP: is 0 bytes after the 32-byte region
  // COMPARE-AND-SWAP: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  atomicCAS(&Slots[Index], 0, 5);
}

SCENARIO(compareAndSwap) {
  int *Slots = zeros(8);
  claim<<<1, 1>>>(Slots, 7 + Bug);
  EXPECT(fetch(Slots + 7) == 5);
}

__global__ void copy(int *To, const int *From, int Count) {
  // COPY-FROM: READ of size 36
  // COPY-FROM: the 32-byte region
  // COPY-FROM: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+4]]:
  // COPY-TO: WRITE of size 36
  // COPY-TO: the 32-byte region
  // COPY-TO: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  memcpy(To, From, Count * sizeof(int));
}

SCENARIO(copyFrom) {
  int *To = zeros(16);
  copy<<<1, 1>>>(To, iota(8), 8 + Bug);
  EXPECT(sum(To, 16) == triangle(8));
}

SCENARIO(copyTo) {
  int *To = zeros(8);
  copy<<<1, 1>>>(To, iota(16), 8 + Bug);
  EXPECT(sum(To, 8) == triangle(8));
}

// A copy of no bytes touches nothing, so its pointers may be anything.
SCENARIO(copyNothing) {
  int *To = iota(8);
  copy<<<1, 1>>>(To + 8, nullptr, 0);
  EXPECT(sum(To, 8) == triangle(8));
}

__global__ void clear(int *Out, int Bytes) {
  // SET-BYTES: WRITE of size 33
  // SET-BYTES: the 32-byte region
  // SET-BYTES: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  memset(Out, 0, Bytes);
}

SCENARIO(setBytes) {
  int *Out = iota(8);
  clear<<<1, 1>>>(Out, 32 + Bug);
  EXPECT(sum(Out, 8) == 0);
}

__global__ void copyVectors(int4 *To, const int4 *From) {
  // STRADDLE: READ of size 16 at {{.*}} by thread (7,0,0)
  // STRADDLE: the 120-byte region
  // STRADDLE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  To[threadIdx.x] = From[threadIdx.x];
}

// The last vector starts inside the buffer and ends outside it.
SCENARIO(straddle) {
  int *To = zeros(32), *From = iota(Bug ? 30 : 32);
  copyVectors<<<1, 8>>>((int4 *)To, (int4 *)From);
  EXPECT(sum(To, 32) == triangle(32));
}
