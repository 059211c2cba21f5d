// A warp's store of a matrix is not ordered before its lanes' next reads.
// REQUIRES: gpu-device
// RUN: %compile-threads -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t storeThenRead 2>&1 | FileCheck %s -DKERNEL=readTile
// RUN: not %t overlappingTiles 2>&1 | FileCheck %s -DKERNEL=readTile

// CHECK: SUMMARY: CudaSanitizer: shared-race
// CHECK-SAME: [[KERNEL]]

#include "Scenario.h"

#include <mma.h>

namespace wmma = nvcuda::wmma;

// The two warps' tiles are side by side, so their rows alternate.
__global__ void readTile(int *Out, int Distance, bool Waits) {
  alignas(32) __shared__ float Tiles[16][32];
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> Sums;
  const int Warp = threadIdx.x / 32, Column = Warp * Distance;
  wmma::fill_fragment(Sums, float(Warp));
  wmma::store_matrix_sync(&Tiles[0][Column], Sums, 32, wmma::mem_row_major);
  if (Waits)
    __syncwarp();
  Out[threadIdx.x] = int(Tiles[(threadIdx.x + 1) % 16][Column + 9]);
}

SCENARIO(storeThenRead) {
  int *Out = zeros(64);
  readTile<<<1, 64>>>(Out, 16, !Bug);
  EXPECT(sum(Out, 64) == 32);
}

SCENARIO(overlappingTiles) {
  int *Out = zeros(64);
  readTile<<<1, 64>>>(Out, Bug ? 8 : 16, true);
  EXPECT(sum(Out, 64) == 32);
}
