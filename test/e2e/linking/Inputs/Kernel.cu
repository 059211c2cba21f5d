// The checked kernel of this directory's programs.

#include <cuda_runtime.h>

__global__ void fill(int *Out) {
  __shared__ int One;
  if (threadIdx.x == 0)
    One = 1;
  __syncthreads();
  Out[threadIdx.x] = One;
}

// Returns the sum of the 32 elements, of which Threads are set.
extern "C" __attribute__((visibility("default"))) int fillAndSum(int *Array,
                                                                 int Threads) {
  if (!Array)
    cudaMalloc(&Array, 32 * sizeof(int));
  fill<<<1, Threads>>>(Array);
  int Host[32] = {}, Sum = 0;
  cudaMemcpy(Host, Array, sizeof Host, cudaMemcpyDefault);
  for (const int Element : Host)
    Sum += Element;
  return Sum;
}
