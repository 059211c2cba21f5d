// The program that benchmarks/overheads measures. Given "start", it prints the
// monotonic clock at the end of its first kernel. Given "calls", it prints the
// seconds of a launch by each API, and of an allocation with its free.

#include "harness/Status.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cuda.h>
#include <string>
#include <vector>

static double now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

constexpr int Length = 32;

__global__ void fill(int *A, int *B, int *C, int Count) {
  if (const int I = threadIdx.x; I < Count)
    A[I] = B[I] = C[I] = I;
}

static int *allocate() {
  int *Array = nullptr;
  CHECK_CUDA(cudaMalloc(&Array, Length * sizeof(int)));
  return Array;
}

// A batch is too short to fill CUDA's queue, which would make the host wait.
template <class Function> static double medianSeconds(Function Call) {
  constexpr int Batches = 101, BatchSize = 200;
  std::vector<double> Seconds;
  for (int Batch = 0; Batch < Batches; ++Batch) {
    const double Start = now();
    for (int I = 0; I < BatchSize; ++I)
      Call();
    Seconds.push_back((now() - Start) / BatchSize);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaDeviceSynchronize());
  }
  std::sort(Seconds.begin(), Seconds.end());
  return Seconds[Batches / 2];
}

static double timeDriverLaunch(int *A, int *B, int *C) {
  void *Entry = nullptr;
  CHECK_CUDA(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &Entry,
                                              CUDA_VERSION, cudaEnableDefault));
  CUfunction Function = nullptr;
  CHECK_CUDA(cudaGetFuncBySymbol(&Function, reinterpret_cast<void *>(fill)));
  int Count = Length;
  void *Arguments[] = {&A, &B, &C, &Count};
  return medianSeconds([&] {
    CHECK_CUDA(cudaError_t(reinterpret_cast<decltype(&cuLaunchKernel)>(Entry)(
        Function, 1, 1, 1, Length, 1, 1, 0, nullptr, Arguments, nullptr)));
  });
}

int main(int Argc, char **Argv) {
  const std::string Mode = Argc == 2 ? Argv[1] : "";
  if (Mode != "start" && Mode != "calls")
    return 2;
  int *A = allocate(), *B = allocate(), *C = allocate();
  const auto Launch = [=] { fill<<<1, Length>>>(A, B, C, Length); };
  Launch();
  CHECK_CUDA(cudaGetLastError());
  CHECK_CUDA(cudaDeviceSynchronize());
  if (Mode == "start") {
    printf("%f\n", now());
    return 0;
  }
  printf("%g ", medianSeconds(Launch));
  printf("%g ", timeDriverLaunch(A, B, C));
  // The live arrays keep CUDA from unmapping the page at each free.
  printf("%g\n", medianSeconds([] { CHECK_CUDA(cudaFree(allocate())); }));
}
