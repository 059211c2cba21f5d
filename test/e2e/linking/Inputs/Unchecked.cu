// Kernels for nvcc to compile. With ALONE, they are the whole program.

#include <cstdio>
#include <cuda_runtime.h>

#if defined(NVCC_ONLY) && defined(__clang__)
#error This makes cudasan-nvcc give the file to nvcc.
#elif defined(NVCC_ONLY)
// The lifter takes no operand of this form, so the file goes unchecked.
extern "C" {
__device__ int Table[2];
}
extern "C" __global__ void unliftable(int *Out) {
  asm("ld.global.u32 %0, Table[1];" : "=r"(*Out));
}
#endif

__global__ void byChevrons(int *Out) { Out[threadIdx.x] = 1; }
__global__ void byHandle(int *Out) { Out[threadIdx.x] += 1; }

void writeTwos(int *Out) {
  byChevrons<<<1, 32>>>(Out);
  cudaKernel_t Handle;
  cudaGetKernel(&Handle, byHandle);
  void *Arguments[] = {&Out};
  cudaLaunchKernel((const void *)Handle, 1, 32, Arguments, 0, nullptr);
}

#ifdef ALONE
int main() {
  int *Array, Last = 0;
  cudaMalloc(&Array, 32 * sizeof(int));
  writeTwos(Array);
  cudaMemcpy(&Last, Array + 31, sizeof Last, cudaMemcpyDefault);
  return Last != 2;
}
#endif
