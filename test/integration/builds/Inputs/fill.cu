// With relocatable device code, the kernel calls into value.cu.

#ifdef __CUDACC_RDC__
__device__ int value();
#else
#include "seven.h"
static __device__ int value() { return Seven; }
#endif

__global__ void fill(int *Out) {
  const int Value = value();
  Out[threadIdx.x] = Value;
}

// Sets Threads elements of 32, and adds those up. Array may be null.
extern "C" int fillAndSum(int *Array, int Threads) {
  if (!Array)
    cudaMalloc(&Array, 32 * sizeof(int));
  fill<<<1, Threads>>>(Array);
  int Host[32] = {}, Sum = 0;
  cudaMemcpy(Host, Array, sizeof Host, cudaMemcpyDefault);
  for (const int Element : Host)
    Sum += Element;
  return Sum;
}
