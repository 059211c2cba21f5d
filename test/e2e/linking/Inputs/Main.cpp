// Allocates in a static constructor. With an argument, the kernel overflows.

#include <cstdio>
#include <cuda_runtime_api.h>

extern "C" int fillAndSum(int *Array, int Threads);

static int *allocate() noexcept {
  void *Array = nullptr;
  cudaMalloc(&Array, 32 * sizeof(int));
  return static_cast<int *>(Array);
}

static int *const Array = allocate();

int main(int Argc, char **) {
  int First = 0;
  if (!Array || fillAndSum(Array, 31 + Argc) != 32 ||
      cudaMemcpy(&First, Array, sizeof First, cudaMemcpyDefault) || First != 1)
    return 2;
  puts("passed");
}
