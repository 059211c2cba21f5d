// Kernels that share variables, with each other or with their direct copies,
// take no more shared memory than a plain build does.
// RUN: %plain-usage -O2 %s 2>&1 | FileCheck %s --implicit-check-not=smem
// RUN: %kernel-usage -O0 %s 2>&1 | FileCheck %s --implicit-check-not=smem
// RUN: %kernel-usage -O2 -fcudasan-direct-launch %s 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,COPY --implicit-check-not=smem

// CHECK-DAG: 49152 bytes smem
// CHECK-DAG: 49152 bytes smem
// CHECK-DAG: 4000 bytes smem
// COPY-DAG: 49152 bytes smem
// COPY-DAG: 49152 bytes smem
// COPY-DAG: 4000 bytes smem

template <int Words> __attribute__((noinline)) __device__ int swap(int I) {
  __shared__ int Tile[Words];
  Tile[I] = I;
  __syncthreads();
  return Tile[I ^ 1];
}

__global__ void both(int *Out) { *Out = swap<11288>(*Out) + swap<1000>(*Out); }
__global__ void whole(int *Out) { *Out = swap<12288>(*Out); }
__global__ void small(int *Out) { *Out = swap<1000>(*Out); }
