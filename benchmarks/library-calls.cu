// Prints the seconds that the host spends in each of two small cuBLAS calls.
// The library is opened, since the CPU device refuses to link it.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cuda_runtime.h>
#include <dlfcn.h>

constexpr int Order = 8, Batch = 4, Cells = Order * Order;
constexpr float One = 1;

template <class... Arguments> static auto bind(const char *Symbol) {
  static void *const Library = dlopen("libcublas.so", RTLD_NOW);
  void *Function = Library ? dlsym(Library, Symbol) : nullptr;
  if (!Function) {
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
  }
  return reinterpret_cast<int (*)(void *, Arguments...)>(Function);
}

// Each round is too short to fill the launch queue.
template <class Function> static double timeCall(Function Call) {
  constexpr int Calls = 200, Rounds = 50;
  std::chrono::duration<double> Best = std::chrono::hours(1);
  for (int Round = 0; Round < Rounds; ++Round) {
    const auto Start = std::chrono::steady_clock::now();
    for (int I = 0; I < Calls; ++I)
      Call();
    Best = std::min<decltype(Best)>(Best,
                                    std::chrono::steady_clock::now() - Start);
    cudaDeviceSynchronize();
  }
  return Best.count() / Calls;
}

__global__ void clear(float *Data) { Data[threadIdx.x] = 0; }

int main() {
  float *A, *C;
  for (float **Each : {&A, &C}) {
    cudaMalloc(Each, sizeof(float) * Cells * Batch);
    clear<<<1, Cells * Batch>>>(*Each);
  }
  void *Handle = nullptr;
  if (bind<>("cublasCreate_v2")(&Handle) != 0)
    Handle = nullptr;
  using In = const float *;
  const auto Axpy = bind<int, In, In, int, float *, int>("cublasSaxpy_v2");
  const auto Product =
      bind<int, int, int, int, int, In, In, int, int64_t, In, int, int64_t, In,
           float *, int, int64_t, int>("cublasSgemmStridedBatched");
  printf("%g\n", timeCall([&] { Axpy(Handle, Cells, &One, A, 1, C, 1); }));
  printf("%g\n", timeCall([&] {
           Product(Handle, 0, 0, Order, Order, Order, &One, A, Order, Cells, A,
                   Order, Cells, &One, C, Order, Cells, Batch);
         }));
}
