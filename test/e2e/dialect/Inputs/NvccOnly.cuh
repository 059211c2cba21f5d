#ifndef CUDASAN_TEST_E2E_DIALECT_INPUTS_NVCCONLY_CUH
#define CUDASAN_TEST_E2E_DIALECT_INPUTS_NVCCONLY_CUH

#include <cuda/barrier>

__global__ void reverse(int *Data, int Last) {
  __shared__ cuda::barrier<cuda::thread_scope_block> Barrier;
  __shared__ int Tile[64];
  if (threadIdx.x == 0)
    init(&Barrier, blockDim.x);
  __syncthreads();
  Tile[threadIdx.x] = Data[threadIdx.x];
  Barrier.arrive_and_wait();
  // CHECK: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cuh:[[@LINE+1]]:
  Data[threadIdx.x] = Tile[Last - threadIdx.x];
}

#define READ_LANE(To) asm("mov.u32 %0, %laneid;" : "=r"(To))

template <class T> struct Pair {
  Pair() = default;
  __device__ static T twice(T Value);
  T First = 1, Second = 1;
};

template <class T> __host__ __device__ T Pair<T>::twice(T Value) {
  return 2 * Value;
}

__device__ int one();
__host__ __device__ int one() { return 1; }

__global__ void addLanes(int *Out) {
  __shared__ Pair<int> Each[4][8], Last, Spare;
  int Lane = 0, Thread = 0, Width = 0;
  READ_LANE(Lane);
  asm("mov.u32 %0, %tid.x;"
      "mov.u32 %1, %ntid.x;"
      : "=r"(Thread), "=r"(Width));
#pragma unroll
  Each[Lane / 8][Lane % 8].First = Lane + Thread;
  if (Lane == 0)
    Last.First = Spare.First = one();
  __syncthreads();
  Out[Width - 1 - Lane] =
      Pair<int>::twice(Each[Lane / 8][Lane % 8].First) + Last.First;
}

#endif
