// An access outside a cudaMalloc buffer is reported wherever it lands.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t underflow 2>&1 | FileCheck %s --check-prefix=UNDERFLOW
// RUN: not %t farJump 2>&1 | FileCheck %s --check-prefix=FAR-JUMP
// RUN: not %t wrappedIndex 2>&1 | FileCheck %s --check-prefix=WRAPPED-INDEX
// RUN: not %t oneByte 2>&1 | FileCheck %s --check-prefix=ONE-BYTE
// RUN: not %t threeDimensions 2>&1 | FileCheck %s --check-prefix=THREE-DIMENSIONS

#include "Scenario.h"

__global__ void fill(int *Out) {
  // OVERFLOW: WRITE of size 4 at {{.*}} by thread (32,0,0) of block (0,0,0)
  // OVERFLOW: is 0 bytes after the 128-byte region {{.*}}: element 32 of 32
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

SCENARIO(overflow) {
  int *Out = zeros(32);
  fill<<<1, 32 + Bug>>>(Out);
  EXPECT(sum(Out, 32) == 32);
}

__global__ void differences(const int *In, int *Out, int First) {
  int I = First + threadIdx.x;
  // UNDERFLOW: READ of size 4 at {{.*}} by thread (0,0,0)
  // UNDERFLOW: is 4 bytes before the 128-byte region {{.*}}: element -1 of 32
  // UNDERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[I] = In[I] - In[I - 1];
}

SCENARIO(underflow) {
  int *Out = zeros(32);
  differences<<<1, 31>>>(iota(32), Out, Bug ? 0 : 1);
  EXPECT(sum(Out, 32) == 31);
}

__global__ void mark(int *Out, long Index) {
  // FAR-JUMP: bytes {{after|before}} the 128-byte region
  // FAR-JUMP: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
  // WRAPPED-INDEX: after the 128-byte region {{.*}}: element 4294967295 of 32
  // WRAPPED-INDEX: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[Index] = 1;
}

// The address is valid, but belongs to another allocation.
SCENARIO(farJump) {
  int *Mine = zeros(32), *Theirs = zeros(64);
  mark<<<1, 1>>>(Mine, Bug ? Theirs - Mine + 5 : 5);
  EXPECT(fetch(Mine + 5) == 1);
}

SCENARIO(wrappedIndex) {
  int *Out = zeros(32);
  unsigned Size = Bug ? 0 : 32;
  mark<<<1, 1>>>(Out, Size - 1);
  EXPECT(fetch(Out + 31) == 1);
}

__global__ void terminate(char *Text, int Length) {
  // ONE-BYTE: WRITE of size 1
  // ONE-BYTE: is 0 bytes after the 13-byte region
  // ONE-BYTE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Text[Length] = '\0';
}

// Bounds are exact, not rounded up to a granule.
SCENARIO(oneByte) {
  char *Text, Host[13];
  CUDA(cudaMalloc(&Text, sizeof(Host)));
  CUDA(cudaMemset(Text, 'x', sizeof(Host)));
  terminate<<<1, 1>>>(Text, 12 + Bug);
  CUDA(cudaMemcpy(Host, Text, sizeof(Host), cudaMemcpyDeviceToHost));
  EXPECT(strlen(Host) == 12);
}

__global__ void fillGrid(int *Out) {
  unsigned Block = (blockIdx.z * 3 + blockIdx.y) * 2 + blockIdx.x;
  unsigned Thread = (threadIdx.z * 3 + threadIdx.y) * 4 + threadIdx.x;
  // THREE-DIMENSIONS: by thread (3,2,1) of block (1,2,3)
  // THREE-DIMENSIONS: fillGrid<<<(2,3,4),(4,3,2)>>> launched here:
  // THREE-DIMENSIONS: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[Block * 24 + Thread] = 1;
}

SCENARIO(threeDimensions) {
  int *Out = zeros(24 * 24 - Bug);
  fillGrid<<<dim3(2, 3, 4), dim3(4, 3, 2)>>>(Out);
  EXPECT(sum(Out, 24 * 24) == 24 * 24);
}
