// The short cuts for bytes, and for loops that only carry values along, lose no
// report and add none.
// RUN: %compile -O2 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t packedBytes 2>&1 | FileCheck %s --check-prefix=BYTES
// RUN: not %t rounds 2>&1 | FileCheck %s --check-prefix=ROUNDS

#include "Inputs/Memory.h"

constexpr int Threads = 32;

// Each byte is the one that the poison has in that place.
__global__ void setBytes(uint8_t *Out, unsigned Count, uint32_t Word) {
  for (unsigned I = threadIdx.x; I < Count; I += Threads)
    Out[I] = Word >> I % 4 * 8;
}

__global__ void addBytes(const uint8_t *In, int *Out) {
  uint32_t Word = 0;
  // BYTES: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in addBytes
  memcpy(&Word, In + 1 + 4 * threadIdx.x, sizeof Word);
  Out[threadIdx.x] = Word + 1 == (Pattern >> 8 | Pattern << 24) + 1;
}

SCENARIO(packedBytes) {
  constexpr int Count = 1 + 4 * Threads;
  uint8_t *In = fresh<uint8_t>(Count);
  int *Out = fresh(Threads);
  // The second launch finds its marks set.
  for (int Launch = 0; Launch < 2; ++Launch)
    setBytes<<<1, Threads>>>(In, Count - Bug, Pattern);
  addBytes<<<1, Threads>>>(In, Out);
  EXPECT(sum(Out, Threads) == Threads);
}

__host__ __device__ static unsigned mix(unsigned X, unsigned Seed, int Rounds) {
  unsigned Y = 3;
#pragma nounroll
  for (int I = 0; I < Rounds; ++I) {
    const unsigned Product = X * Y;
    X = X * X - Y * Y + Seed;
    Y = Product * X + 1;
  }
  return (X ^ Y) % 1000;
}

// The other threads discard their results.
__global__ void hash(const int *In, int *Out, int Rounds, unsigned Valid) {
  // ROUNDS: READ of size 4 at {{.*}} by thread (20,0,0)
  // ROUNDS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  const unsigned Seed = In[threadIdx.x];
  unsigned Result = mix(Seed, Seed, Rounds);
  asm volatile("" : "+r"(Result));
  Out[threadIdx.x] = threadIdx.x < Valid ? Result : 0;
}

SCENARIO(rounds) {
  int *Out = fresh(Threads);
  hash<<<1, Threads>>>(ones(20), Out, 9, 20 + Bug);
  EXPECT(sum(Out, Threads) == 20 * int(mix(1, 1, 9)));
}
