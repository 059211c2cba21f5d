// Reads of every width and form are checked, and stores of every form count.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t width1 2>&1 | FileCheck %s --check-prefix=WIDTH-1
// RUN: not %t width2 2>&1 | FileCheck %s --check-prefix=WIDTH-2
// RUN: not %t width4 2>&1 | FileCheck %s --check-prefix=WIDTH-4
// RUN: not %t width8 2>&1 | FileCheck %s --check-prefix=WIDTH-8
// RUN: not %t width16 2>&1 | FileCheck %s --check-prefix=WIDTH-16
// RUN: not %t halfOfWide 2>&1 | FileCheck %s --check-prefix=HALF-OF-WIDE
// RUN: not %t byteStores 2>&1 | FileCheck %s --check-prefix=BYTE-STORES
// RUN: not %t vector 2>&1 | FileCheck %s --check-prefix=VECTOR
// RUN: not %t ldg 2>&1 | FileCheck %s --check-prefix=LDG
// RUN: not %t accumulate 2>&1 | FileCheck %s --check-prefix=ACCUMULATE
// RUN: not %t sharedAtomic 2>&1 | FileCheck %s --check-prefix=SHARED-ATOMIC
// RUN: not %t exchange 2>&1 | FileCheck %s --check-prefix=EXCHANGE
// RUN: not %t ptxLoad 2>&1 | FileCheck %s --check-prefix=PTX-LOAD
// RUN: not %t ptxAtomic 2>&1 | FileCheck %s --check-prefix=PTX-ATOMIC
// RUN: not %t ptxStore 2>&1 | FileCheck %s --check-prefix=PTX-STORE

#include "Inputs/Memory.h"

// WIDTH-1: READ of size 1 {{.*}} by thread (31,0,0)
// WIDTH-1: is 31 bytes inside the 32-byte region
// WIDTH-2: READ of size 2 {{.*}} by thread (31,0,0)
// WIDTH-2: 2 of its 64 bytes are unwritten
// WIDTH-4: READ of size 4 {{.*}} by thread (31,0,0)
// WIDTH-8: READ of size 8 {{.*}} by thread (31,0,0)
// WIDTH-8: 8 of its 256 bytes are unwritten
// WIDTH-16: READ of size 16 {{.*}} by thread (31,0,0)
// WIDTH-16: 16 of its 512 bytes are unwritten
// HALF-OF-WIDE: READ of size 8 {{.*}} by thread (31,0,0)
// HALF-OF-WIDE: 4 of its 256 bytes are unwritten
// BYTE-STORES: is 31 bytes inside the 32-byte region
template <typename T> __global__ void countOnes(const T *In, int *Out) {
  // WIDTH-1: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+7]]:
  // WIDTH-2: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+6]]:
  // WIDTH-4: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+5]]:
  // WIDTH-8: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+4]]:
  // WIDTH-16: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+3]]:
  // HALF-OF-WIDE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+2]]:
  // BYTE-STORES: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = In[threadIdx.x] == T(1);
}

template <typename T> static void expectOnes(const T *In) {
  int *Out = fresh(32);
  countOnes<<<1, 32>>>(In, Out);
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(width1) { expectOnes(ones<uint8_t>(32 - Bug)); }
SCENARIO(width2) { expectOnes(ones<uint16_t>(32 - Bug)); }
SCENARIO(width4) { expectOnes(ones<float>(32 - Bug)); }
SCENARIO(width8) { expectOnes(ones<double>(32 - Bug)); }
SCENARIO(width16) { expectOnes(ones<__uint128_t>(32 - Bug)); }

SCENARIO(halfOfWide) {
  uint64_t *In = ones<uint64_t>(31), One = 1;
  CUDA(cudaMemcpy(In + 31, &One, Bug ? 4 : 8, cudaMemcpyDefault));
  expectOnes(In);
}

__global__ void setBytes(uint8_t *Out) { Out[threadIdx.x] = 1; }

SCENARIO(byteStores) {
  uint8_t *In = fresh<uint8_t>(32);
  setBytes<<<1, 32 - Bug>>>(In);
  expectOnes(In);
}

__global__ void addUp(const int4 *In, int *Out) {
  int4 V = In[threadIdx.x];
  // The read is of In or of its copy, as the optimizer leaves it.
  // VECTOR: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:{{[0-9:]+}} in addUp
  Out[threadIdx.x] = V.x + V.y + V.z + V.w;
}

SCENARIO(vector) {
  int *Out = fresh(8);
  addUp<<<1, 8>>>(reinterpret_cast<int4 *>(ones(32 - Bug)), Out);
  EXPECT(sum(Out, 8) == 32);
}

static void run(void (*Kernel)(int *, int *), int Written, int Expected) {
  int *Out = zeros(32);
  Kernel<<<1, 32>>>(ones(Written), Out);
  EXPECT(sum(Out, 32) == Expected);
}

__global__ void viaLdg(int *In, int *Out) {
  // LDG: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 2 - __ldg(In + threadIdx.x);
}

SCENARIO(ldg) { run(viaLdg, 32 - Bug, 32); }

__global__ void increment(int *Counters, int *Out) {
  // ACCUMULATE: is 124 bytes inside the 128-byte region
  // ACCUMULATE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(Counters + threadIdx.x, 1);
  Out[threadIdx.x] = Counters[threadIdx.x];
}

SCENARIO(accumulate) { run(increment, 32 - Bug, 64); }

__global__ void countInShared(int *Out, bool Clears) {
  __shared__ int Count;
  if (threadIdx.x == 0 && Clears)
    Count = 0;
  __syncthreads();
  // SHARED-ATOMIC: shared variable 'Count'
  // SHARED-ATOMIC: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(&Count, 1);
  __syncthreads();
  if (threadIdx.x == 0)
    *Out = Count;
}

SCENARIO(sharedAtomic) {
  int *Out = fresh(1);
  countInShared<<<1, 32>>>(Out, !Bug);
  EXPECT(fetch(Out) == 32);
}

// An exchange whose result is dropped is only a store.
__global__ void swapIn(int *Slots, int *Out, bool UsesOld) {
  // EXCHANGE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  int Old = atomicExch(Slots + threadIdx.x, 3);
  Out[threadIdx.x] = UsesOld ? Old + 1 : Slots[threadIdx.x];
}

SCENARIO(exchange) {
  int *Out = fresh(32);
  swapIn<<<1, 32>>>(fresh(32), Out, Bug);
  EXPECT(sum(Out, 32) == 96);
}

__global__ void loadByPtx(int *In, int *Out) {
  int *From = In + threadIdx.x, Value;
  // PTX-LOAD: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(Value) : "l"(From));
  Out[threadIdx.x] = 2 - Value;
}

SCENARIO(ptxLoad) { run(loadByPtx, 32 - Bug, 32); }

__global__ void addByPtx(int *Counters, int *Out) {
  int *To = Counters + threadIdx.x, Old;
  // PTX-ATOMIC: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  asm volatile("atom.add.u32 %0, [%1], 1;" : "=r"(Old) : "l"(To) : "memory");
  Out[threadIdx.x] = Old;
}

SCENARIO(ptxAtomic) { run(addByPtx, 32 - Bug, 32); }

// Only the pattern tells whether the store was seen.
__global__ void storeByPtx(int *Data, int *Out, unsigned Written) {
  int *To = Data + threadIdx.x;
  if (threadIdx.x < Written)
    asm volatile("st.global.u32 [%0], %1;" ::"l"(To), "r"(Pattern) : "memory");
  // PTX-STORE: by thread (31,0,0)
  // PTX-STORE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = *To == Pattern;
}

SCENARIO(ptxStore) {
  int *Out = fresh(32);
  storeByPtx<<<1, 32>>>(fresh(32), Out, 32 - Bug);
  EXPECT(sum(Out, 32) == 32);
}
