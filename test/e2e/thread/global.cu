// Races in global memory, and the hand-overs that are none.
// RUN: %compile-threads %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t betweenWarps 2>&1 | FileCheck %s --check-prefixes=RACE,WARPS
// RUN: not %t betweenBlocks 2>&1 | FileCheck %s --check-prefixes=RACE,BLOCKS
// RUN: not %t variable 2>&1 | FileCheck %s --check-prefixes=RACE,VARIABLE
// RUN: not %t lastBlock 2>&1 | FileCheck %s --check-prefixes=RACE,LAST
// RUN: not %t flag 2>&1 | FileCheck %s --check-prefixes=RACE,FLAG
// RUN: not %t overlappingArguments 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not %t replays 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not %t hintedStores 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not %t hintedLoad 2>&1 | FileCheck %s --check-prefix=RACE

// RACE: ERROR: CudaSanitizer: global-race

#include "Scenario.h"

__global__ void viaGlobal(int *Scratch, int *Out, bool Bug) {
  // WARPS-DAG: #0 viaGlobal({{.*}}global.cu:[[@LINE+1]]:
  Scratch[threadIdx.x] = 1;
  if (!Bug)
    __syncthreads();
  // WARPS-DAG: #0 viaGlobal({{.*}}global.cu:[[@LINE+2]]:
  // WARPS: allocated by cudaMalloc
  Out[threadIdx.x] = Scratch[threadIdx.x ^ 32];
}

SCENARIO(betweenWarps) {
  int *Out = zeros(64);
  viaGlobal<<<1, 64>>>(zeros(64), Out, Bug);
  EXPECT(sum(Out, 64) == 64);
}

__global__ void shift(const int *In, int *Out) {
  const int Index = blockIdx.y * blockDim.x + threadIdx.x;
  // BLOCKS-DAG: of block (0,0,0)
  // BLOCKS-DAG: of block (0,1,0)
  Out[Index] = In[Index ^ 32] + 1;
}

SCENARIO(betweenBlocks) {
  int *First = zeros(64), *Second = Bug ? First : zeros(64);
  shift<<<dim3(1, 2), 32>>>(First, Second);
  shift<<<dim3(1, 2), 32>>>(Second, First);
  EXPECT(sum(First, 64) == 2 * 64);
}

struct Arrays {
  int Count;
  const int *In;
  int *Out;
};

__global__ void shiftInStruct(Arrays A) {
  A.Out[threadIdx.x] = A.In[(threadIdx.x + 32) % A.Count] + 1;
}

SCENARIO(overlappingArguments) {
  int *Both = zeros(128);
  shiftInStruct<<<1, 64>>>({64, Both + 64, Both + Bug * 64});
  EXPECT(sum(Both, 128) == 64);
}

// Each replay of a graph's kernel is a launch of its own.
SCENARIO(replays) {
  int *First = zeros(64), *Second = Bug ? First : zeros(64);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(cudaStreamCreate(&Stream));
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  shift<<<dim3(1, 2), 32, 0, Stream>>>(First, Second);
  shift<<<dim3(1, 2), 32, 0, Stream>>>(Second, First);
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  for (int Replay = 0; Replay < 10; ++Replay)
    CUDA(cudaGraphLaunch(Exec, Stream));
  EXPECT(sum(First, 64) == 20 * 64);
}

// VARIABLE: 'Visits'
__device__ int Visits;

__global__ void visit(int *Found, bool Bug) {
  if (Bug)
    ++Visits;
  else
    atomicAdd(&Visits, 1);
  // All write the same value.
  *Found = 1;
}

SCENARIO(variable) {
  int *Found = zeros(1), Total = 0;
  visit<<<8, 64>>>(Found, Bug);
  CUDA(cudaMemcpyFromSymbol(&Total, Visits, sizeof Total));
  EXPECT(Total == 8 * 64 && fetch(Found) == 1);
}

__global__ void finishLast(int *Partial, int *Tickets, int *Out, bool Bug) {
  __shared__ bool IsLast;
  if (threadIdx.x == 0) {
    if (!Bug)
      Partial[blockIdx.x] = 1;
    __threadfence();
    IsLast = atomicAdd(Tickets, 1) == gridDim.x - 1;
    // LAST: #0 finishLast({{.*}}global.cu:[[@LINE+2]]:
    if (Bug)
      Partial[blockIdx.x] = 1;
  }
  __syncthreads();
  if (!IsLast)
    return;
  __threadfence();
  atomicAdd(Out, Partial[threadIdx.x]);
  if (threadIdx.x == 0)
    *Tickets = 0;
}

SCENARIO(lastBlock) {
  int *Partial = zeros(64), *Tickets = zeros(1), *Out = zeros(1);
  for (int Launch = 0; Launch < 3; ++Launch)
    finishLast<<<64, 64>>>(Partial, Tickets, Out, Bug);
  EXPECT(fetch(Out) == 3 * 64);
}

__global__ void chain(int *Sums, volatile int *Done, bool Bug) {
  if (!Bug) {
    while (*Done != blockIdx.x) {
    }
    __threadfence();
  }
  // FLAG-COUNT-2: #0 chain({{.*}}global.cu:[[@LINE+1]]:
  Sums[blockIdx.x + 1] = Sums[blockIdx.x] + 1;
  __threadfence();
  *Done = blockIdx.x + 1;
}

SCENARIO(flag) {
  int *Sums = zeros(17);
  chain<<<16, 1>>>(Sums, zeros(1), Bug);
  EXPECT(fetch(Sums + 16) == 16);
}

__global__ void storePastCache(int *Out, int Stride) {
  asm volatile("st.global.cg.u32 [%0], %1;" ::"l"(Out + blockIdx.x * Stride),
               "r"(blockIdx.x + 1));
}

// A cache operator is only a hint.
SCENARIO(hintedStores) {
  int *Out = zeros(2);
  storePastCache<<<2, 1>>>(Out, !Bug);
  EXPECT(sum(Out, 2) == 3);
}

__global__ void loadPastCache(int *Words, int Index) {
  if (blockIdx.x == 0)
    Words[0] = 5;
  else
    asm volatile("ld.global.cg.u32 %0, [%1];"
                 : "=r"(Words[2])
                 : "l"(Words + Index));
}

SCENARIO(hintedLoad) {
  int *Words = zeros(3);
  loadPastCache<<<2, 1>>>(Words, !Bug);
  EXPECT(sum(Words, 3) == 5);
}

__global__ void handOverPastCache(int *Data, int *Ready) {
  int Seen = 0;
  if (blockIdx.x == 0) {
    Data[0] = 7;
    __threadfence();
    asm volatile("st.global.cg.u32 [%0], %1;" ::"l"(Ready), "r"(1) : "memory");
    return;
  }
  while (!Seen) // NOLINT(bugprone-infinite-loop): the asm sets it.
    asm volatile("ld.global.cg.u32 %0, [%1];"
                 : "=r"(Seen)
                 : "l"(Ready)
                 : "memory");
  __threadfence();
  Data[1] = Data[0];
  *Ready = 0;
}

SCENARIO(hintedFlag) {
  int *Data = zeros(2);
  handOverPastCache<<<2, 1>>>(Data, zeros(1));
  EXPECT(sum(Data, 2) == 14);
}
