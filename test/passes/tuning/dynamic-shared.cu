// Dynamic shared memory starts where it does in a plain build, which pads the
// static variables to its alignment.
// RUN: %plain-usage -O2 %s 2>&1 | FileCheck %s --implicit-check-not=smem
// RUN: %kernel-usage -O0 %s 2>&1 | FileCheck %s --implicit-check-not=smem
// RUN: %kernel-usage -O2 -fcudasan-direct-launch %s 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,COPY --implicit-check-not=smem

// CHECK: 512 bytes smem
// COPY: 512 bytes smem

__global__ void mixed(int *Out) {
  extern __shared__ __attribute__((aligned(256))) int Tile[];
  __shared__ unsigned char Flags[3];
  __shared__ long Barriers[32];
  Tile[*Out] = Flags[Out[1]] = Barriers[Out[2]] = Out[3];
  __syncthreads();
  *Out = Tile[1] + Flags[1] + Barriers[1];
}
