// An access that would fault for its alignment is reported with its line.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t scalar 2>&1 | FileCheck %s --check-prefix=SCALAR
// RUN: not %t wideVector 2>&1 | FileCheck %s --check-prefix=WIDE-VECTOR
// RUN: not %t shared 2>&1 | FileCheck %s --check-prefix=SHARED

#include "Scenario.h"

__global__ void readAt(const char *Bytes, int Offset, int *Out) {
  // SCALAR: READ of size 4 at 0x{{[0-9a-f]+}}6 by thread
  // SCALAR: SUMMARY: CudaSanitizer: misaligned-access {{.*}}.cu:[[@LINE+1]]:
  *Out = *(const int *)(Bytes + Offset);
}

SCENARIO(scalar) {
  int *Out = zeros(1);
  readAt<<<1, 1>>>((char *)iota(8), Bug ? 6 : 8, Out);
  EXPECT(fetch(Out) == 2);
}

__global__ void copyVector(int4 *To, const int4 *From) {
  // WIDE-VECTOR: READ of size 16
  // WIDE-VECTOR: SUMMARY: CudaSanitizer: misaligned-access {{.*}}.cu:[[@LINE+1]]:
  *To = *From;
}

// Here the pointer is already misaligned when the kernel receives it.
SCENARIO(wideVector) {
  int *To = zeros(4), *From = iota(8) + (Bug ? 2 : 4);
  copyVector<<<1, 1>>>((int4 *)To, (int4 *)From);
  EXPECT(sum(To, 4) == 4 + 5 + 6 + 7);
}

extern __shared__ double Scratch[];

__global__ void carve(int *Out, int Offset) {
  auto *Wide = (volatile double *)((char *)Scratch + Offset);
  // SHARED: WRITE of size 8
  // SHARED: SUMMARY: CudaSanitizer: misaligned-access {{.*}}.cu:[[@LINE+1]]:
  *Wide = 3.0;
  *Out = (int)*Wide;
}

SCENARIO(shared) {
  int *Out = zeros(1);
  carve<<<1, 1, 64>>>(Out, Bug ? 12 : 16);
  EXPECT(fetch(Out) == 3);
}

struct __attribute__((packed)) Record {
  char Tag;
  int Value;
};

__global__ void roundTrip(Record *Records, int *Out) {
  Records[threadIdx.x].Value = 1;
  __syncthreads();
  Out[threadIdx.x] = Records[3 - threadIdx.x].Value;
}

// The compiler knows that these fields are unaligned, and splits the accesses.
SCENARIO(packedFields) {
  int *Out = zeros(4);
  roundTrip<<<1, 4>>>((Record *)zeros(5), Out);
  EXPECT(sum(Out, 4) == 4);
}
