// The program that benchmarks/allocations measures. Given a pattern and a
// count, it prints the seconds that so many allocations take. It exits with
// status 2 if a result is wrong.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cudasan/cudasan.h>
#include <map>
#include <string>
#include <vector>

static void check(cudaError_t Error) {
  if (Error == cudaSuccess)
    return;
  fprintf(stderr, "failed: %s\n", cudaGetErrorName(Error));
  exit(2);
}

static size_t sizeOf(int Index) { return (1 + Index % 37) * sizeof(int); }

__global__ void touch(int *Array, int *Total) {
  *Array = 1;
  atomicAdd(Total, *Array);
}

__global__ void touchAll(int *const *Arrays, int Count, int *Total) {
  const int Index = blockIdx.x * blockDim.x + threadIdx.x;
  if (Index < Count) {
    *Arrays[Index] = 1;
    atomicAdd(Total, *Arrays[Index]);
  }
}

static void live(int Count, int *Total) {
  std::vector<int *> Arrays(Count);
  for (int I = 0; I < Count; ++I)
    check(cudaMalloc(&Arrays[I], sizeOf(I)));
  int **Table;
  check(cudaMalloc(&Table, Count * sizeof(int *)));
  check(cudaMemcpy(Table, Arrays.data(), Count * sizeof(int *),
                   cudaMemcpyDefault));
  touchAll<<<(Count + 255) / 256, 256>>>(Table, Count, Total);
  for (int *Array : Arrays)
    check(cudaFree(Array));
  check(cudaFree(Table));
}

static void churn(int Count, int *Total) {
  for (int I = 0; I < Count; ++I) {
    int *Array;
    check(cudaMalloc(&Array, sizeOf(I)));
    touch<<<1, 1>>>(Array, Total);
    check(cudaFree(Array));
  }
}

static void stream(int Count, int *Total) {
  for (int I = 0; I < Count; ++I) {
    int *Array;
    check(cudaMallocAsync(&Array, sizeOf(I), nullptr));
    touch<<<1, 1>>>(Array, Total);
    check(cudaFreeAsync(Array, nullptr));
  }
}

__global__ void useHeap(int Count, int *Total) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x) {
    auto *Array = static_cast<volatile int *>(malloc(4 + I % 37 * 4));
    *Array = 1;
    atomicAdd(Total, *Array);
    free(const_cast<int *>(Array));
  }
}

static void heap(int Count, int *Total) { useHeap<<<1, 256>>>(Count, Total); }

// The blocks all stay live, and come in no order.
static void pool(int Count, int *Total) {
  constexpr size_t Spacing = 64, Prime = 7919;
  int *Heap;
  check(cudaMalloc(&Heap, Count * Spacing * sizeof(int)));
  for (int I = 0; I < Count; ++I) {
    int *Array = Heap + I * Prime % Count * Spacing;
    cudasan_pool_allocate(Array, sizeOf(I), nullptr);
    touch<<<1, 1>>>(Array, Total);
  }
  check(cudaFree(Heap));
}

int main(int Argc, char **Argv) {
  const std::map<std::string, void (*)(int, int *)> Patterns = {
      {"live", live},
      {"churn", churn},
      {"stream", stream},
      {"heap", heap},
      {"pool", pool}};
  if (Argc != 3 || !Patterns.count(Argv[1]))
    return 2;
  const int Count = std::stoi(Argv[2]), WarmUp = 10;
  int *Total, Result = 0;
  check(cudaMalloc(&Total, sizeof(int)));
  check(cudaMemset(Total, 0, sizeof(int)));
  Patterns.at(Argv[1])(WarmUp, Total);
  check(cudaDeviceSynchronize());

  const auto Start = std::chrono::steady_clock::now();
  Patterns.at(Argv[1])(Count, Total);
  check(cudaMemcpy(&Result, Total, sizeof Result, cudaMemcpyDefault));
  const std::chrono::duration<double> Taken =
      std::chrono::steady_clock::now() - Start;
  printf("%f\n", Taken.count());
  return Result == WarmUp + Count ? 0 : 2;
}
