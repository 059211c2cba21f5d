// Every kind of memory starts unwritten, and is so again when it is reused.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed
// RUN: not %t global 2>&1 | FileCheck %s --check-prefixes=CHECK,GLOBAL
// RUN: not %t large 2>&1 | FileCheck %s --check-prefixes=CHECK,LARGE
// RUN: not %t pool 2>&1 | FileCheck %s --check-prefixes=CHECK,POOL
// RUN: not %t managed 2>&1 | FileCheck %s --check-prefixes=CHECK,MANAGED
// RUN: not %t pinned 2>&1 | FileCheck %s --check-prefixes=CHECK,PINNED
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 not %t reusedGlobal 2>&1 | FileCheck %s --check-prefixes=CHECK,REUSED-GLOBAL
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 not %t reusedPool 2>&1 | FileCheck %s --check-prefixes=CHECK,REUSED-POOL
// RUN: not %t heap 2>&1 | FileCheck %s --check-prefix=HEAP
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 not %t reusedHeap 2>&1 | FileCheck %s --check-prefix=REUSED-HEAP
// RUN: not %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: not %t laterBlock 2>&1 | FileCheck %s --check-prefix=LATER-BLOCK
// RUN: not %t laterLaunch 2>&1 | FileCheck %s --check-prefix=LATER-LAUNCH
// RUN: not %t dynamicShared 2>&1 | FileCheck %s --check-prefix=DYNAMIC-SHARED
// RUN: not %t dynamicBytes 2>&1 | FileCheck %s --check-prefix=DYNAMIC-BYTES
// RUN: not %t estimate 2>&1 | FileCheck %s --check-prefix=ESTIMATE
// RUN: not %t many 2>&1 | FileCheck %s --check-prefix=MANY

#include "Inputs/Memory.h"

__global__ void twice(const int *In, int *Out) {
  // CHECK: ERROR: CudaSanitizer: uninitialized-read
  // CHECK-NEXT: READ of size 4 at 0x{{[0-9a-f]+}} by thread ({{[0-9]+}},0,0) of block (0,0,0)
  // CHECK-NEXT: #0 twice(int const*, int*) {{.*}}.cu:[[#READ:@LINE+1]]:
  Out[threadIdx.x] = 2 * In[threadIdx.x];
  // CHECK-NOT: the value is used here
}

static void expectOnes(const int *In) {
  int *Out = fresh(32);
  twice<<<1, 32>>>(In, Out);
  EXPECT(sum(Out, 32) == 64);
}

SCENARIO(global) {
  int *In;
  // GLOBAL: is 124 bytes inside the 128-byte region
  // GLOBAL-NEXT: 4 of its 128 bytes are unwritten
  // GLOBAL-NEXT: allocated by cudaMalloc here:
  // GLOBAL-NEXT: #0 global(bool) {{.*}}.cu:[[@LINE+1]]
  CUDA(cudaMalloc(&In, 128));
  // GLOBAL: twice<<<(1,1,1),(32,1,1)>>> launched here:
  expectOnes(setOnes(In, 32 - Bug));
}

// LARGE: is 8388604 bytes inside the 8388608-byte region
// LARGE-NEXT: 8388484 of its 8388608 bytes are unwritten
SCENARIO(large) {
  constexpr int Count = 1 << 21;
  expectOnes(setOnes(fresh(Count) + Count - 32, 32 - Bug));
}

// POOL: is 124 bytes inside the 128-byte region
// POOL: allocated by cudaMallocAsync here:
SCENARIO(pool) {
  int *In;
  CUDA(cudaMallocAsync(&In, 128, nullptr));
  expectOnes(setOnes(In, 32 - Bug));
}

// The host can write these unseen, so one matching word would prove nothing.
// MANAGED: is {{120|124}} bytes inside the 128-byte region
// MANAGED: allocated by cudaMallocManaged here:
SCENARIO(managed) {
  int *In;
  CUDA(cudaMallocManaged(&In, 128));
  for (int I = 0; I < 32 - 2 * Bug; ++I)
    In[I] = 1;
  expectOnes(In);
}

// PINNED: is {{120|124}} bytes inside the 128-byte region
// PINNED: allocated by cuda{{MallocHost|HostAlloc}} here:
SCENARIO(pinned) {
  int *In;
  CUDA(cudaMallocHost(&In, 128));
  for (int I = 0; I < 32 - 2 * Bug; ++I)
    In[I] = 1;
  expectOnes(In);
}

// The first owner writes the pattern, so stale marks would hide the bug.
__global__ void writePattern(int *Out) { Out[threadIdx.x] = Pattern; }

// REUSED-GLOBAL: 4 of its 128 bytes are unwritten
SCENARIO(reusedGlobal) {
  int *Old = fresh(32);
  writePattern<<<1, 32>>>(Old);
  CUDA(cudaFree(Old));
  expectOnes(ones(32 - Bug));
}

// REUSED-POOL: 4 of its 128 bytes are unwritten
SCENARIO(reusedPool) {
  int *Old, *New;
  CUDA(cudaMallocAsync(&Old, 128, nullptr));
  writePattern<<<1, 32>>>(Old);
  CUDA(cudaFreeAsync(Old, nullptr));
  // While the first owner may still run, the two share their marks.
  CUDA(cudaStreamSynchronize(nullptr));
  CUDA(cudaMallocAsync(&New, 128, nullptr));
  expectOnes(setOnes(New, 32 - Bug));
}

// CHECK: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[#READ]]:

__global__ void useHeap(int *Out, int Rounds, int WrittenAtLast) {
  for (int Round = 1; Round <= Rounds; ++Round) {
    int *Block = static_cast<int *>(malloc(16));
    for (int I = 0; I < (Round == Rounds ? WrittenAtLast : 4); ++I)
      Block[I] = Round % 2 ? 7 : Pattern;
    // HEAP: is 12 bytes inside the 16-byte device heap block
    // HEAP-NEXT: 4 of its 16 bytes are unwritten
    // HEAP: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+3]]:
    // REUSED-HEAP: is 12 bytes inside the 16-byte device heap block
    // REUSED-HEAP: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    *Out = Block[threadIdx.x + 3] % 8;
    free(Block);
  }
}

SCENARIO(heap) {
  int *Out = fresh(1);
  useHeap<<<1, 1>>>(Out, 1, 4 - Bug);
  EXPECT(fetch(Out) == 7);
}

// Enough rounds to pass through the heap's quarantine.
SCENARIO(reusedHeap) {
  int *Out = fresh(1);
  useHeap<<<1, 1>>>(Out, 5001, 4 - Bug);
  EXPECT(fetch(Out) == 7);
}

// The last block leaves out its last Gap elements.
__global__ void reverse(int *Out, int Value, unsigned Gap) {
  __shared__ int Tile[32];
  if (blockIdx.x + 1 < gridDim.x || threadIdx.x + Gap < 32)
    Tile[threadIdx.x] = Value;
  __syncthreads();
  // SHARED: by thread (0,0,0) of block (0,0,0)
  // SHARED: is 124 bytes inside the 128-byte shared variable 'Tile'
  // SHARED-NEXT: 4 of its 128 bytes are unwritten
  // SHARED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+4]]:
  // LATER-BLOCK: by thread (0,0,0) of block (4999,0,0)
  // LATER-BLOCK: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+2]]:
  // LATER-LAUNCH: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[blockIdx.x * 32 + threadIdx.x] = Tile[31 - threadIdx.x] == 1;
}

SCENARIO(shared) {
  int *Out = fresh(32);
  reverse<<<1, 32>>>(Out, 1, Bug);
  EXPECT(sum(Out, 32) == 32);
}

// More blocks than a GPU holds, so the last inherits another's memory.
SCENARIO(laterBlock) {
  int *Out = fresh(5000 * 32);
  reverse<<<5000, 32>>>(Out, 1, Bug);
  EXPECT(sum(Out, 5000 * 32) == 5000 * 32);
}

SCENARIO(laterLaunch) {
  int *Out = fresh(32);
  reverse<<<1, 32>>>(Out, Pattern, 0);
  reverse<<<1, 32>>>(Out, 1, Bug);
  EXPECT(sum(Out, 32) == 32);
}

__global__ void reverseDynamic(int *Out, unsigned Written) {
  extern __shared__ int Dynamic[];
  if (threadIdx.x < Written)
    Dynamic[threadIdx.x] = threadIdx.x;
  __syncthreads();
  // DYNAMIC-SHARED: is 124 bytes inside the 128-byte dynamic shared memory
  // DYNAMIC-SHARED-NEXT: 4 of its 128 bytes are unwritten
  // DYNAMIC-SHARED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 31 - Dynamic[31 - threadIdx.x];
}

SCENARIO(dynamicShared) {
  int *Out = fresh(32);
  reverseDynamic<<<1, 32, 128>>>(Out, 32 - Bug);
  EXPECT(sum(Out, 32) == triangle(32));
}

__global__ void addDynamicBytes(int *Out, unsigned Written) {
  extern __shared__ char Bytes[];
  if (threadIdx.x < Written)
    Bytes[threadIdx.x] = 1;
  __syncthreads();
  // DYNAMIC-BYTES: of its 43 bytes are unwritten
  Out[threadIdx.x] = Bytes[threadIdx.x] == 1;
}

SCENARIO(dynamicBytes) {
  int *Out = fresh(43);
  addDynamicBytes<<<1, 43, 43>>>(Out, Bug ? 32 : 43);
  EXPECT(sum(Out, 43) == 43);
}

__global__ void halfOfTile(int *Out, int Written) {
  __shared__ int Tile[12000];
  for (int I = threadIdx.x; I < Written; I += blockDim.x)
    Tile[I] = 1;
  __syncthreads();
  // ESTIMATE: about 24000 of its 48000 bytes are unwritten
  Out[threadIdx.x] = Tile[11999 - threadIdx.x] == 1;
}

SCENARIO(estimate) {
  int *Out = fresh(32);
  halfOfTile<<<1, 32>>>(Out, Bug ? 6000 : 12000);
  EXPECT(sum(Out, 32) == 32);
}

// MANY: 4 of its 128 bytes are unwritten
SCENARIO(many) {
  int *Last = nullptr;
  for (int I = 0; I < 1000; ++I)
    Last = fresh(32);
  expectOnes(setOnes(Last, 32 - Bug));
}
