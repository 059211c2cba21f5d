// A kernel that fills its 48 KiB of shared memory gets no byte more, even when
// the array's address escapes.
// RUN: %kernel-usage -O0 %s 2>&1 | FileCheck %s
// RUN: %kernel-usage -O2 %s 2>&1 | FileCheck %s

// CHECK: Used {{.*}} 49152 bytes smem

__global__ void full(char **Slot, int I) {
  __shared__ char Tile[48 * 1024];
  Slot[0] = Tile;
  Tile[I] = 1;
  __syncthreads();
  Slot[I][I] = Tile[threadIdx.x];
}
