// A kernel's results stay right when iterations of its loops go unrecorded.
// RUN: %compile-threads -O2 %s -o %t
// RUN: %t 2>&1 | grep -v ': \(checked\|traced\) ' | %passed
// RUN: not %t aligned 2>&1 | FileCheck %s
// RUN: not %t unaligned 2>&1 | FileCheck %s
// CHECK: SUMMARY: CudaSanitizer: shared-race

#include "Scenario.h"

#include <cooperative_groups.h>

constexpr int Threads = 128, Count = 2 * Threads;

// An odd-even transposition sort, in which only some lanes swap.
template <bool IsAligned>
__global__ void sort(int *Misplaced, int Steps, bool Bug) {
  __shared__ int Keys[Count];
  for (int I = threadIdx.x; I < Count; I += Threads)
    Keys[I] = I * 77 % Count;
  __syncthreads();
  for (int Step = 0; Step < Steps; ++Step) {
    const int At = 2 * threadIdx.x + Step % 2;
    if (At + 1 < Count && Keys[At] > Keys[At + 1]) {
      const int Greater = Keys[At];
      Keys[At] = Keys[At + 1];
      Keys[At + 1] = Greater;
    }
    if (Bug)
      continue;
    if (IsAligned)
      __syncthreads();
    else
      cooperative_groups::this_thread_block().sync();
  }
  for (int I = threadIdx.x; I < Count; I += Threads)
    if (Keys[I] != I)
      atomicAdd(Misplaced, 1);
}

// Later launches record fewer iterations.
template <bool IsAligned> static void sortOften(bool Bug) {
  int *Misplaced = zeros(1);
  for (int Launch = 0; Launch < 20; ++Launch)
    sort<IsAligned><<<1, Threads>>>(Misplaced, Count, Bug);
  EXPECT(fetch(Misplaced) == 0);
}

SCENARIO(aligned) { sortOften<true>(Bug); }
SCENARIO(unaligned) { sortOften<false>(Bug); }
