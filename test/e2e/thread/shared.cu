// Races in shared memory. Either access may be the one that finds the other.
// A read that comes first would be an uninitialized one too.
// RUN: %compile-threads -fno-sanitize=cuda-uninit %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t readAfterWrite 2>&1 | FileCheck %s --check-prefixes=RACE,RAW
// RUN: not %t writeAfterRead 2>&1 | FileCheck %s --check-prefixes=RACE,WAR
// RUN: not %t twoWrites 2>&1 | FileCheck %s --check-prefixes=RACE,WAW
// RUN: not %t bytes 2>&1 | FileCheck %s --check-prefixes=RACE,BYTES
// RUN: not %t wordAndByte 2>&1 | FileCheck %s --check-prefixes=RACE,MIXED
// RUN: not %t plainAndAtomic 2>&1 | FileCheck %s --check-prefixes=RACE,ATOMIC
// RUN: not %t oneAccumulates 2>&1 | FileCheck %s --check-prefixes=RACE,LEADER
// RUN: not %t lockstep 2>&1 | FileCheck %s --check-prefixes=RACE,LOCKSTEP
// RUN: not %t inCallee 2>&1 | FileCheck %s --check-prefixes=RACE,CALLEE
// RUN: not %t wholeStructs 2>&1 | FileCheck %s --check-prefixes=RACE,STRUCTS
// RUN: not env CUDASAN_OPTIONS=report_same_value=1 %t sameValue 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=RACE,SAME

// RACE: ERROR: CudaSanitizer: shared-race

#include "Scenario.h"

__global__ void reverse(int *Out, bool Bug) {
  __shared__ int Tile[64];
  // RAW-DAG: WRITE of size 4 {{.*}}by thread ({{[0-9]+}},0,0) of block (0,0,0)
  // RAW-DAG: #0 reverse(int*, bool) {{.*}}shared.cu:[[@LINE+1]]:
  Tile[threadIdx.x] = threadIdx.x;
  if (!Bug)
    __syncthreads();
  // RAW-DAG: READ of size 4 {{.*}}by thread ({{[0-9]+}},0,0) of block (0,0,0)
  // RAW-DAG: #0 reverse(int*, bool) {{.*}}shared.cu:[[@LINE+2]]:
  // RAW: 'Tile'
  Out[threadIdx.x] = Tile[63 - threadIdx.x];
}

SCENARIO(readAfterWrite) {
  int *Out = zeros(64);
  reverse<<<1, 64>>>(Out, Bug);
  EXPECT(sum(Out, 64) == triangle(64));
}

__global__ void refill(int *Out, int Rounds, bool Bug) {
  extern __shared__ int Dynamic[];
  int Sum = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    // WAR-DAG: #0 refill({{.*}}shared.cu:[[@LINE+1]]:
    Dynamic[threadIdx.x] = Round;
    __syncthreads();
    // WAR-DAG: #0 refill({{.*}}shared.cu:[[@LINE+1]]:
    Sum += Dynamic[threadIdx.x ^ 32];
    if (!Bug)
      __syncthreads();
  }
  Out[threadIdx.x] = Sum;
}

SCENARIO(writeAfterRead) {
  int *Out = zeros(64);
  refill<<<1, 64, 64 * sizeof(int)>>>(Out, 3, Bug);
  EXPECT(sum(Out, 64) == 3 * 64);
}

__global__ void elect(int *Out, int Voters, int Step) {
  __shared__ int Winner;
  if (threadIdx.x < Voters)
    // WAW-COUNT-2: #0 elect({{.*}}shared.cu:[[@LINE+2]]:
    // SAME-COUNT-2: #0 elect({{.*}}shared.cu:[[@LINE+1]]:
    Winner = 1 + threadIdx.x * Step;
  __syncthreads();
  Out[threadIdx.x] = Winner;
}

SCENARIO(twoWrites) {
  int *Out = zeros(64);
  elect<<<1, 64>>>(Out, 1 + Bug, 1);
  EXPECT(sum(Out, 64) == 64);
}

SCENARIO(sameValue) {
  int *Out = zeros(256);
  elect<<<1, 256>>>(Out, 256, 0);
  EXPECT(sum(Out, 256) == 256);
}

__global__ void fillBytes(int *Out, int Shift) {
  __shared__ int Words[16];
  // BYTES-COUNT-2: WRITE of size 1
  reinterpret_cast<char *>(Words)[threadIdx.x >> Shift] = threadIdx.x % 2;
  __syncthreads();
  Out[threadIdx.x] = Words[0] == 0x01000100;
}

SCENARIO(bytes) {
  int *Out = zeros(64);
  fillBytes<<<1, 64>>>(Out, Bug);
  EXPECT(sum(Out, 64) == 64);
}

__global__ void patchByte(int *Out, int Byte) {
  __shared__ int Words[2];
  if (threadIdx.x < 2)
    Words[threadIdx.x] = 1;
  __syncthreads();
  // MIXED-DAG: WRITE of size 1 {{.*}}by thread (0,0,0)
  if (threadIdx.x == 0)
    reinterpret_cast<char *>(Words)[Byte] = 7;
  // MIXED-DAG: READ of size 4 {{.*}}by thread (40,0,0)
  if (threadIdx.x == 40)
    *Out = Words[0];
}

SCENARIO(wordAndByte) {
  int *Out = zeros(1);
  patchByte<<<1, 64>>>(Out, 4 - Bug);
  EXPECT(fetch(Out) == 1);
}

__global__ void count(int *Out, bool Bug) {
  __shared__ int Total;
  if (threadIdx.x == 0)
    Total = 0;
  __syncthreads();
  // ATOMIC-DAG: atomic WRITE of size 4
  atomicAdd(&Total, 1);
  if (!Bug)
    __syncthreads();
  // ATOMIC-DAG: READ of size 4 {{.*}}by thread (0,0,0)
  if (threadIdx.x == 0)
    *Out = Total;
}

SCENARIO(plainAndAtomic) {
  int *Out = zeros(1);
  count<<<1, 128>>>(Out, Bug);
  EXPECT(fetch(Out) == 128);
}

// The optimizer would have every thread read Total before the loop.
__global__ void accumulate(const int *In, int *Out, int Count, int Leaders) {
  // LEADER: 'Total'
  __shared__ int Total;
  if (threadIdx.x == 0)
    Total = 0;
  __syncthreads();
  for (int I = 0; I < Count; ++I) {
    const int Value = In[I];
    if (threadIdx.x < Leaders)
      Total += Value;
    if (Value < 0)
      return;
  }
  __syncthreads();
  Out[threadIdx.x] = Total;
}

SCENARIO(oneAccumulates) {
  int *Out = zeros(64);
  accumulate<<<1, 64>>>(iota(8), Out, 8, 1 + Bug);
  EXPECT(sum(Out, 64) == 64 * triangle(8));
}

__global__ void reduceWarp(int *Out, bool Bug) {
  __shared__ volatile int Partial[32];
  Partial[threadIdx.x] = threadIdx.x;
  __syncwarp();
  for (int Stride = 16; Stride; Stride /= 2) {
    if (threadIdx.x < Stride)
      // LOCKSTEP-DAG: volatile READ of size 4
      // LOCKSTEP-DAG: volatile WRITE of size 4
      Partial[threadIdx.x] += Partial[threadIdx.x + Stride];
    if (!Bug)
      __syncwarp();
  }
  Out[threadIdx.x] = Partial[0];
}

SCENARIO(lockstep) {
  int *Out = zeros(32);
  reduceWarp<<<1, 32>>>(Out, Bug);
  EXPECT(sum(Out, 32) == 32 * triangle(32));
}

// CALLEE-DAG: #0 put(int*, int) {{.*}}shared.cu:[[@LINE+1]]:
__device__ __noinline__ void put(int *To, int Value) { *To = Value; }
// CALLEE-DAG: #0 get(int const*) {{.*}}shared.cu:[[@LINE+1]]:
__device__ __noinline__ int get(const int *From) { return *From; }

__device__ __noinline__ void waitIf(bool Waits) {
  if (Waits)
    __syncthreads();
}

__global__ void exchange(int *Out, bool Bug) {
  // CALLEE: 'Mail'
  __shared__ int Mail[64];
  put(&Mail[threadIdx.x], 1);
  waitIf(!Bug);
  put(&Out[threadIdx.x], get(&Mail[threadIdx.x ^ 32]));
}

SCENARIO(inCallee) {
  int *Out = zeros(64);
  exchange<<<1, 64>>>(Out, Bug);
  EXPECT(sum(Out, 64) == 64);
}

struct Particle {
  int Fields[12];
};

__global__ void rotate(Particle *All, bool Bug) {
  // STRUCTS: 'Staged'
  __shared__ Particle Staged[8][8];
  const int Index = threadIdx.y * 8 + threadIdx.x;
  Staged[threadIdx.y][threadIdx.x] = All[Index];
  if (!Bug)
    __syncthreads();
  All[Index] = Staged[threadIdx.x][threadIdx.y];
}

SCENARIO(wholeStructs) {
  int *All = iota(64 * 12);
  rotate<<<1, dim3(8, 8)>>>(reinterpret_cast<Particle *>(All), Bug);
  EXPECT(sum(All, 64 * 12) == triangle(64 * 12));
}
