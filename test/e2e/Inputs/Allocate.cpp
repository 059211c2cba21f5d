// The part of programs/host-compiler.cu that the host compiler builds.

#include <cuda_runtime_api.h>

int *allocateElsewhere(size_t Count) {
  void *Array = nullptr;
  cudaMalloc(&Array, Count * sizeof(int));
  return static_cast<int *>(Array);
}

void freeElsewhere(void *Array) { cudaFree(Array); }
