// A value that is only moved carries its state along, and is reported where it
// is used. So is one that is computed with and stays on the chip.
// RUN: %compile %level -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t toGlobal 2>&1 | FileCheck %s --check-prefix=TO-GLOBAL
// RUN: not %t relayed 2>&1 | FileCheck %s --check-prefix=RELAYED
// RUN: not %t padding 2>&1 | FileCheck %s --check-prefix=PADDING
// RUN: not %t registers 2>&1 | FileCheck %s --check-prefix=REGISTERS
// RUN: not %t computed 2>&1 | FileCheck %s --check-prefix=COMPUTED
// RUN: not %t converted 2>&1 | FileCheck %s --check-prefix=CONVERTED
// RUN: not %t unchanged 2>&1 | FileCheck %s --check-prefix=UNCHANGED
// RUN: not %t overlapping 2>&1 | FileCheck %s --check-prefix=OVERLAPPING
// RUN: not %t scattered 2>&1 | FileCheck %s --check-prefix=SCATTERED

#include "Inputs/Memory.h"
#include <cuda_fp16.h>

constexpr int Written = 20;

template <typename T> __global__ void countOnes(const T *In, int *Count) {
  // TO-GLOBAL: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(Count, float(In[threadIdx.x]) == 1);
}

template <typename T> static void expectOnes(const T *In, int Count) {
  int *Found = zeros(1);
  countOnes<<<1, Count>>>(In, Found);
  EXPECT(fetch(Found) == Count);
}

template <typename T> __global__ void copy(T *To, const T *From) {
  To[threadIdx.x] = From[threadIdx.x];
}

// An odd distance moves a byte or a half to another place in its word.
template <typename T> static void copyAll(int Used) {
  T *To = ones<T>(32);
  copy<<<1, 31>>>(To + 1, ones<T>(Written));
  expectOnes(To + 1, Used);
}

SCENARIO(toGlobal) {
  copyAll<int>(Written);
  copyAll<bool>(Written);
  copyAll<double>(Written);
  copyAll<__half>(Written);
  copyAll<uint8_t>(Written + Bug);
}

__device__ __noinline__ int pass(int Value) { return Value; }

// Through a loop's phi, a local, a call, a shuffle and shared memory.
__global__ void relay(int *To, const int *From, int Trips) {
  __shared__ int Tile[32];
  int Kept[4] = {}, Value = 0;
  for (int Trip = 0; Trip < Trips; ++Trip)
    if (Trip % 2)
      Value = From[threadIdx.x ^ Trip];
  Kept[Trips % 4] = Value;
  Tile[threadIdx.x] = __shfl_xor_sync(~0U, pass(Kept[blockDim.x / 16]), 2);
  __syncthreads();
  To[threadIdx.x] = Tile[threadIdx.x ^ 3];
}

// RELAYED: is 80 bytes inside
// RELAYED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in {{.*}}countOnes
SCENARIO(relayed) {
  int *To = ones(32);
  relay<<<1, 32>>>(To, ones(Written), 2);
  expectOnes(To, Written + Bug);
}

struct Weighted {
  uint8_t Tag;
  double Weight;
};

__global__ void weigh(Weighted *All, unsigned Count) {
  // Each tag is the pattern's first byte, and so looks like its padding.
  All[threadIdx.x].Tag = uint8_t(Pattern + blockIdx.x);
  if (threadIdx.x < Count)
    All[threadIdx.x].Weight = 1;
}

__global__ void stage(const Weighted *From, Weighted *To, int *Sum) {
  __shared__ Weighted Tile[32];
  int *Words = reinterpret_cast<int *>(Tile);
  for (unsigned I = threadIdx.x; I < sizeof Tile / 4; I += 32)
    Words[I] = reinterpret_cast<const int *>(From)[I];
  __syncthreads();
  for (unsigned I = threadIdx.x; I < sizeof Tile / 4; I += 32)
    reinterpret_cast<int *>(To)[I] = Words[I];
  // PADDING: shared variable 'Tile'
  // PADDING: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  atomicAdd(Sum, Tile[threadIdx.x].Tag * int(Tile[threadIdx.x].Weight));
}

SCENARIO(padding) {
  Weighted *OnDevice = fresh<Weighted>(32), *Managed;
  weigh<<<1, 32>>>(OnDevice, 32 - Bug);
  CUDA(cudaMallocManaged(&Managed, 32 * sizeof(Weighted)));
  for (int I = 0; I < 32; ++I) {
    Managed[I].Tag = uint8_t(Pattern);
    Managed[I].Weight = 1;
  }
  for (const Weighted *From : {Managed, OnDevice}) {
    int *Sum = zeros(1);
    stage<<<1, 32>>>(From, fresh<Weighted>(32), Sum);
    EXPECT(fetch(Sum) == 32 * uint8_t(Pattern));
  }
}

// The registers past the end are never set, and the tile takes them all.
__global__ void regroup(const float *In, int *Out, unsigned Count,
                        unsigned Used) {
  __shared__ float Tile[32];
  float Own[4];
  for (unsigned I = 0; I < 4; ++I)
    if (8 * I + threadIdx.x < Count)
      Own[I] = In[8 * I + threadIdx.x];
  for (unsigned I = 0; I < 4; ++I)
    Tile[8 * I + threadIdx.x] = Own[I];
  __syncthreads();
  for (unsigned I = 4 * threadIdx.x; I < 4 * threadIdx.x + 4 && I < Used; ++I)
    // REGISTERS: is 80 bytes inside the 128-byte shared variable 'Tile'
    // REGISTERS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Out[I] = int(Tile[I]);
}

SCENARIO(registers) {
  int *Out = zeros(32);
  regroup<<<1, 8>>>(ones<float>(Written), Out, Written, Written + Bug);
  EXPECT(sum(Out, 32) == Written);
}

// The tail is scanned too, and then left behind. The sums that leave the chip
// lead back to the first read.
__global__ void scan(const int *In, int *Out, unsigned Used) {
  __shared__ int Sums[32];
  // COMPUTED: READ of size 4 {{.*}} by thread (20,0,0)
  // COMPUTED: is 80 bytes inside the 128-byte region
  // COMPUTED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Sums[threadIdx.x] = 2 * In[threadIdx.x];
  for (unsigned Step = 1; Step < 32; Step *= 2) {
    __syncthreads();
    const int Earlier = threadIdx.x >= Step ? Sums[threadIdx.x - Step] : 0;
    __syncthreads();
    Sums[threadIdx.x] += Earlier;
  }
  __syncthreads();
  if (threadIdx.x == 0)
    *Out = Sums[Used - 1];
}

SCENARIO(computed) {
  int *Out = zeros(1);
  scan<<<1, 32>>>(ones(Written), Out, Written + Bug);
  EXPECT(fetch(Out) == 2 * Written);
}

__global__ void widen(const __half *In, int *Out, unsigned Used) {
  __shared__ float Tile[32];
  // CONVERTED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Tile[threadIdx.x] = __half2float(In[threadIdx.x]);
  __syncthreads();
  if (threadIdx.x < Used)
    Out[threadIdx.x] = int(Tile[Used - 1 - threadIdx.x]);
}

SCENARIO(converted) {
  int *Out = zeros(32);
  widen<<<1, 32>>>(ones<__half>(Written), Out, Written + Bug);
  EXPECT(sum(Out, 32) == Written);
}

// The result of the maximum is the pattern itself.
__device__ __noinline__ int rectify(int Value) { return max(Value, 0); }

__global__ void storeRectified(const int *In, int *Out) {
  // UNCHANGED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = rectify(In[threadIdx.x]);
}

SCENARIO(unchanged) {
  int *Out = zeros(32);
  storeRectified<<<1, Written + Bug>>>(ones(Written), Out);
  EXPECT(sum(Out, 32) == Written);
}

// An unwritten word lands where a written one was just read.
__global__ void shiftDown(int *To, const int *From) {
  To[0] = From[0];
  const int Saved = From[1];
  To[1] = From[2];
  To[2] = Saved;
}

// OVERLAPPING: is 4 bytes inside
// OVERLAPPING: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in {{.*}}countOnes
SCENARIO(overlapping) {
  int *Data = ones(2);
  shiftDown<<<1, 1>>>(Data, Data);
  expectOnes(Data + 2 - Bug, 1);
}

// Where the host may write, one word alone would be no evidence.
// SCATTERED: is 4 bytes inside
// SCATTERED: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in {{.*}}countOnes
SCENARIO(scattered) {
  float *Managed;
  CUDA(cudaMallocManaged(&Managed, 512));
  copy<<<1, 1>>>(setOnes(Managed, 128) + 1, ones<float>(0));
  expectOnes(Managed, 1 + Bug);
}
