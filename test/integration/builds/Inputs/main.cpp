// With an argument, the kernel overflows the array.

#include <cstdio>
#include <cuda_runtime_api.h>

extern "C" int fillAndSum(int *Array, int Threads);

int main(int Argc, char **) {
  void *Array = nullptr;
  cudaMalloc(&Array, 32 * sizeof(int));
  printf("sum %d\n", fillAndSum(static_cast<int *>(Array), 31 + Argc));
}
