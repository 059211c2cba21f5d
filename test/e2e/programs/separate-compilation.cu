// Bounds and frames cross from one translation unit to another.
// RUN: %compile %level -fgpu-rdc -c %S/../Inputs/Store.cu -o %t.store.o
// RUN: %compile %level -fgpu-rdc -c %s -o %t.main.o
// RUN: %compile %level -fgpu-rdc --offload-link %t.main.o %t.store.o -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t global 2>&1 | FileCheck %s --check-prefixes=CHECK,GLOBAL
// RUN: not %t shared 2>&1 | FileCheck %s --check-prefixes=CHECK,SHARED
// RUN: not %t local 2>&1 | FileCheck %s --check-prefixes=CHECK,LOCAL

#include "Scenario.h"

// CHECK: #0 store(int*, int) {{.*}}Store.cu:3:
__device__ void store(int *Array, int Index);

__global__ void storeToEach(int *Global, int3 Index) {
  __shared__ int Shared[8];
  int Local[4];
  // GLOBAL-NEXT: #1 storeToEach(int*, int3) {{.*}}.cu:[[@LINE+1]]:3
  store(Global, Index.x);
  // SHARED-NEXT: #1 storeToEach(int*, int3) {{.*}}.cu:[[@LINE+1]]:3
  store(Shared, Index.y);
  // LOCAL-NEXT: #1 storeToEach(int*, int3) {{.*}}.cu:[[@LINE+1]]:3
  store(Local, Index.z);
  Global[0] = Shared[7] + Local[3];
}

static void run(int GlobalIndex, int SharedIndex, int LocalIndex) {
  int *Out = zeros(16);
  storeToEach<<<1, 1>>>(Out, make_int3(GlobalIndex, SharedIndex, LocalIndex));
  EXPECT(sum(Out, 16) == 3);
}

// GLOBAL: is 0 bytes after the 64-byte region
// GLOBAL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}Store.cu:3:
SCENARIO(global) { run(15 + Bug, 7, 3); }

// SHARED: is 0 bytes after the 32-byte shared variable 'Shared'
// SHARED: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}Store.cu:3:
SCENARIO(shared) { run(15, 7 + Bug, 3); }

// LOCAL: is 0 bytes after the 16-byte local variable 'Local'
// LOCAL: SUMMARY: CudaSanitizer: local-buffer-overflow {{.*}}Store.cu:3:
SCENARIO(local) { run(15, 7, 3 + Bug); }
