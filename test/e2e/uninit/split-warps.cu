// A cooperative group's barrier still holds when some lanes of each warp have
// just taken the slow path. Only a GPU can show that it does not.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t sorts 2>&1 | FileCheck %s
// CHECK: SUMMARY: CudaSanitizer: uninitialized-read

#include "Scenario.h"

#include <algorithm>
#include <cooperative_groups.h>
#include <vector>

constexpr int Threads = 256, Count = 2 * Threads;
constexpr int Poison = 0x7FF57FE5;

// An odd-even transposition sort.
__global__ void sort(int *Array, int Steps) {
  __shared__ int Keys[Count];
  for (int I = threadIdx.x; I < Count; I += Threads)
    Keys[I] = Array[I];
#pragma nounroll
  for (int Step = 0; Step < Steps; ++Step) {
    cooperative_groups::this_thread_block().sync();
    const int At = 2 * threadIdx.x + Step % 2;
    if (At + 1 < Count && Keys[At] > Keys[At + 1]) {
      const int Greater = Keys[At];
      Keys[At] = Keys[At + 1];
      Keys[At + 1] = Greater;
    }
  }
  __syncthreads();
  for (int I = threadIdx.x; I < Count; I += Threads)
    Array[I] = Keys[I];
}

SCENARIO(sorts) {
  std::vector<int> Keys(Count), Sorted(Count);
  for (int I = 0; I < Count; ++I)
    Keys[I] = I % 13 ? Poison + I * 77 % Count - Threads : Poison;
  int *Array = nullptr;
  CUDA(cudaMalloc(&Array, Count * sizeof(int)));
  CUDA(cudaMemcpy(Array, Keys.data(), (Count - Bug) * sizeof(int),
                  cudaMemcpyDefault));
  sort<<<1, Threads>>>(Array, Count);
  CUDA(
      cudaMemcpy(Sorted.data(), Array, Count * sizeof(int), cudaMemcpyDefault));
  std::sort(Keys.begin(), Keys.end());
  EXPECT(Sorted == Keys);
}
