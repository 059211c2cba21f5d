// A kernel that has run many times on written memory skips its poison tests. It
// must notice at once when its memory or its launch changes.
// RUN: %compile -O2 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t hole 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t movedIn 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t unsetField 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t unsetFieldByTable 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t copiedIn 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t copiedByGraph 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t markedUnwritten 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t betweenReplays 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 not %t allocatedAgain 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t otherSize 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: not %t otherBlock 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: not %t usedLater 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: not %t hiddenByWord 2>&1 | FileCheck %s --check-prefix=LAST
// RUN: not %t hiddenByByte 2>&1 | FileCheck %s --check-prefix=LAST
// RUN: not %t indexFromMemory 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: not %t throughAlias 2>&1 | FileCheck %s --check-prefix=ALIAS

#include "Scenario.h"

#include <cudasan/cudasan.h>

constexpr int Size = 4096, Threads = 64, Rounds = 16;

__global__ void sumUp(const int *In, int Count, int *Out) {
  int Sum = 0;
  for (int I = threadIdx.x; I < Count; I += Threads)
    // SUM: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Sum += In[I];
  Out[threadIdx.x] = Sum * 3;
}

__global__ void moveOne(int *To, const int *From) { *To = *From; }

static int *unwritten(int Count) {
  int *Array;
  CUDA(cudaMalloc(&Array, Count * sizeof(int)));
  return Array;
}

static void sumOften(const int *In, int Count, cudaStream_t Stream = nullptr) {
  int *Out = zeros(Threads);
  for (int Round = 0; Round < Rounds; ++Round)
    sumUp<<<1, Threads, 0, Stream>>>(In, Count, Out);
}

static void sumOnce(const int *In, int Count = Size) {
  sumUp<<<1, Threads>>>(In, Count, zeros(Threads));
}

SCENARIO(hole) {
  int *In = unwritten(Size);
  CUDA(cudaMemset(In, 0, 1000 * sizeof(int)));
  CUDA(cudaMemset(In + 1001, 0, (Size - 1001) * sizeof(int)));
  sumOften(In, 1000);
  sumOnce(In, 1000 + Bug);
}

SCENARIO(movedIn) {
  int *In = zeros(Size), *Source = Bug ? unwritten(1) : zeros(1);
  sumOften(In, Size);
  moveOne<<<1, 1>>>(In + 77, Source);
  sumOnce(In);
}

template <bool SetsLast> __device__ void setFields(int4 *To) {
  int4 Made;
  Made.x = Made.y = Made.z = threadIdx.x;
  if (SetsLast)
    Made.w = 0;
  To[threadIdx.x] = Made;
}
template <bool SetsLast> __global__ void make(int *To) {
  setFields<SetsLast>(reinterpret_cast<int4 *>(To));
}
template <bool SetsLast> __global__ void makeByTable(int4 **To) {
  setFields<SetsLast>(*To);
}

// The compiler knows that the field is unwritten, and gives its store no test.
SCENARIO(unsetField) {
  int *In = zeros(Size);
  sumOften(In, Size);
  (Bug ? make<false> : make<true>)<<<1, Threads>>>(In);
  sumOften(In, Size);
}

SCENARIO(unsetFieldByTable) {
  int *In = zeros(Size);
  auto *Table = reinterpret_cast<int4 **>(zeros(2));
  CUDA(cudaMemcpy(Table, &In, sizeof In, cudaMemcpyHostToDevice));
  sumOften(In, Size);
  (Bug ? makeByTable<false> : makeByTable<true>)<<<1, Threads>>>(Table);
  sumOften(In, Size);
}

SCENARIO(copiedIn) {
  int *In = zeros(Size), *Source = Bug ? unwritten(1) : zeros(1);
  sumOften(In, Size);
  CUDA(cudaMemcpyAsync(In + 77, Source, sizeof(int), cudaMemcpyDefault));
  sumOnce(In);
}

// No task follows such a copy, so only its values tell.
SCENARIO(copiedByGraph) {
  int *In = zeros(Size), *Source = Bug ? unwritten(64) : zeros(64);
  sumOften(In, Size);
  CUDA(cudaDeviceSynchronize());
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(cudaStreamCreate(&Stream));
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  CUDA(
      cudaMemcpyAsync(In, Source, 64 * sizeof(int), cudaMemcpyDefault, Stream));
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  CUDA(cudaGraphLaunch(Exec, Stream));
  sumOnce(In);
}

SCENARIO(markedUnwritten) {
  int *In = zeros(Size);
  sumOften(In, Size);
  cudasan_mark_unwritten(In + 77, sizeof(int));
  sumOnce(In, 77 + Bug);
}

SCENARIO(betweenReplays) {
  int *In = zeros(Size), *Out = zeros(Threads);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(cudaStreamCreate(&Stream));
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  sumUp<<<1, Threads, 0, Stream>>>(In, Size, Out);
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  for (int Round = 0; Round < Rounds; ++Round)
    CUDA(cudaGraphLaunch(Exec, Stream));
  moveOne<<<1, 1, 0, Stream>>>(In + 77, Bug ? unwritten(1) : zeros(1));
  CUDA(cudaGraphLaunch(Exec, Stream));
}

SCENARIO(allocatedAgain) {
  int *In;
  for (const int Written : {Size, Size - Bug}) {
    CUDA(cudaMallocAsync(&In, Size * sizeof(int), nullptr));
    CUDA(cudaMemsetAsync(In, 0, Written * sizeof(int)));
    sumOften(In, Size);
    CUDA(cudaFreeAsync(In, nullptr));
  }
}

__global__ void advanceBytes(unsigned char *Bytes, int Count) {
  __shared__ unsigned char Tile[Threads];
  for (int I = threadIdx.x; I < Count; I += Threads) {
    Tile[threadIdx.x] = Bytes[I];
    __syncthreads();
    Bytes[I] = Tile[threadIdx.x ^ 1] + 1;
    __syncthreads();
  }
}

__global__ void countBytes(const unsigned char *const *Bytes, int *Count) {
  if ((*Bytes)[threadIdx.x] == 0xE5)
    atomicAdd(Count, 1);
}

// Bytes that match the poison get no marks of their own in the fast body.
SCENARIO(everyByte) {
  auto *Bytes = reinterpret_cast<unsigned char *>(zeros(Threads));
  int *Count = zeros(1);
  auto *Table = reinterpret_cast<unsigned char **>(zeros(2));
  CUDA(cudaMemcpy(Table, &Bytes, sizeof Bytes, cudaMemcpyHostToDevice));
  for (int Round = 0; Round < 256; ++Round) {
    advanceBytes<<<1, Threads>>>(Bytes, 4 * Threads);
    countBytes<<<1, 4 * Threads>>>(Table, Count);
  }
  EXPECT(sum(Count, 1) == 4 * Threads);
}

// Keep decides at run time whether a value that was read is used.
__global__ void reverse(const int *Keep, int Count, int *Out) {
  __shared__ int Tile[Threads];
  if (threadIdx.x < Count)
    Tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  // TILE: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  const int Value = Tile[Threads - 1 - threadIdx.x];
  __syncthreads();
  if (Keep[threadIdx.x])
    Out[threadIdx.x] = Value * 3;
}

static int *ones(int Count) {
  int *Array = unwritten(Count);
  CUDA(cudaMemset(Array, 1, Count * sizeof(int)));
  return Array;
}

SCENARIO(otherSize) {
  int *Keep = ones(Threads), *Out = zeros(Threads);
  for (int Round = 0; Round < Rounds; ++Round)
    reverse<<<1, Threads>>>(Keep, Threads, Out);
  EXPECT(sum(Out, Threads) == 3 * Threads * (Threads - 1) / 2);
  reverse<<<1, Threads>>>(Keep, Threads - Bug, Out);
}

SCENARIO(otherBlock) {
  int *Keep = ones(Threads), *Out = zeros(Threads);
  for (int Round = 0; Round < Rounds; ++Round)
    reverse<<<1, Threads>>>(Keep, Threads, Out);
  reverse<<<1, Threads - Bug>>>(Keep, Threads, Out);
}

SCENARIO(usedLater) {
  int *Keep = zeros(Threads), *Out = zeros(Threads);
  for (int Round = 0; Round < Rounds; ++Round)
    reverse<<<1, Threads>>>(Keep, Threads - 1, Out);
  CUDA(cudaMemset(Keep + !Bug, 1, sizeof(int)));
  reverse<<<1, Threads>>>(Keep, Threads - 1, Out);
}

// Only the first block fills its tile if Count is short.
template <class T> __global__ void takeLast(const T *In, int Count, int *Out) {
  __shared__ T Tile[Threads];
  if (blockIdx.x == 0 || threadIdx.x < Count)
    Tile[threadIdx.x] = In[threadIdx.x];
  __syncthreads();
  // LAST: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  Out[blockIdx.x * Threads + threadIdx.x] = Tile[Threads - 1 - threadIdx.x] * 3;
}

// In the first launch, the other block's data may excuse the read.
template <class T> static void hideOnce(T Poison, bool Bug) {
  auto *In = reinterpret_cast<T *>(zeros(Threads));
  int *Out = zeros(2 * Threads);
  CUDA(cudaMemcpy(In + Threads - 1, &Poison, sizeof(T), cudaMemcpyDefault));
  for (int Round = 0; Round < Rounds; ++Round) {
    takeLast<<<2, Threads>>>(In, Threads - Bug, Out);
    CUDA(cudaMemset(In, 0, Threads * sizeof(T)));
  }
}

SCENARIO(hiddenByWord) { hideOnce(0x7FF57FE5, Bug); }
SCENARIO(hiddenByByte) { hideOnce('\x7F', Bug); }

__global__ void gather(const int *Index, int Count, int *Out) {
  __shared__ int Tile[2 * Threads];
  Tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (int I = threadIdx.x; I < Count; I += Threads)
    // GATHER: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Out[I] += Tile[Index[I]];
}

SCENARIO(indexFromMemory) {
  int *Index = zeros(Size), *Out = zeros(Size);
  for (int Round = 0; Round < Rounds; ++Round)
    gather<<<1, Threads>>>(Index, Size, Out);
  const int Last = Threads - 1 + Bug;
  CUDA(cudaMemcpy(Index, &Last, sizeof Last, cudaMemcpyHostToDevice));
  gather<<<1, Threads>>>(Index, Size, Out);
}

// With Spill equal to In, the kernel reads what it has itself left unwritten.
__global__ void spillAndSum(const int *Index, int *Spill, const int *In,
                            int Count, int *Out) {
  __shared__ int Tile[2 * Threads];
  Tile[threadIdx.x] = 0;
  __syncthreads();
  Spill[threadIdx.x] = Tile[Index[threadIdx.x]];
  __syncthreads();
  int Sum = 0;
  for (int I = threadIdx.x; I < Count; I += Threads)
    // ALIAS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
    Sum += In[I ^ 1];
  Out[threadIdx.x] = Sum * 3;
}

SCENARIO(throughAlias) {
  int *Index = zeros(Threads), *In = zeros(Size), *Out = zeros(Threads);
  for (int Round = 0; Round < Rounds; ++Round)
    spillAndSum<<<1, Threads>>>(Index, In, In, Size, Out);
  const int Last = Threads - 1 + Bug;
  CUDA(cudaMemcpy(Index, &Last, sizeof Last, cudaMemcpyHostToDevice));
  spillAndSum<<<1, Threads>>>(Index, In, In, Size, Out);
}
