// Memory from cuMemMap is checked. Adjacent mappings in one reservation count
// as one array.
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t adjacent 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t neighbour 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t sparse 2>&1 | FileCheck %s --check-prefix=SPARSE
// RUN: not %t shrunk 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t unmapped 2>&1 | FileCheck %s --check-prefix=UNMAPPED
// RUN: not %t copyAcross 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: not %t unwritten 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// RUN: not %t mappedTwice 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t mappedAgain 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// RUN: not %t pool 2>&1 | FileCheck %s --check-prefix=POOL
// RUN: not %t poolRemapped 2>&1 | FileCheck %s --check-prefix=REMAPPED
// RUN: not %t poolBlockFreed 2>&1 | FileCheck %s --check-prefix=POOL-FREED

#include "Inputs/Mappings.h"
#include <cudasan/cudasan.h>

// OVERFLOW: 0 bytes after the {{[0-9]+}}-byte region
// OVERFLOW: allocated by cuMemMap here:
// UNMAPPED: freed by cuMemUnmap here:
// POOL: 0 bytes after the 128-byte region 'first'
// POOL-FREED: freed by cudasan_pool_free here:
__global__ void fill(int *Array, size_t First) {
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+4]]:
  // UNMAPPED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+3]]:
  // POOL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
  // POOL-FREED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  Array[First + threadIdx.x] = 1;
}

// UNWRITTEN: allocated by cuMemMap here:
__global__ void increment(int *Array) {
  // UNWRITTEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  ++Array[threadIdx.x];
}

// Fills the 32 elements before the one at the byte offset End.
static void fillUpTo(CUdeviceptr Array, size_t End) {
  const size_t First = End / sizeof(int) - 32;
  fill<<<1, 32>>>(ints(Array), First);
  EXPECT(sum(ints(Array) + First, 32) == 32);
}

SCENARIO(overflow) {
  const CUdeviceptr Array = reserve(2);
  mapFresh(Array);
  fillUpTo(Array, granule() + 4 * Bug);
  DRIVER(cuMemUnmap(Array, granule()));
  DRIVER(cuMemAddressFree(Array, 2 * granule()));
}

SCENARIO(adjacent) {
  const CUdeviceptr Array = reserve(3);
  mapFresh(Array);
  fillUpTo(Array, granule());
  mapFresh(Array + granule());
  fillUpTo(Array, granule() + 64);
  fillUpTo(Array, 2 * granule() + 4 * Bug);
}

// CUDA tends to put reservations side by side.
SCENARIO(neighbour) {
  const CUdeviceptr First = reserve(1), Second = reserve(1);
  mapFresh(First);
  mapFresh(Second);
  fillUpTo(First < Second ? First : Second, granule() + 4 * Bug);
}

// SPARSE: ERROR: CudaSanitizer: global-buffer-overflow
SCENARIO(sparse) {
  const CUdeviceptr Array = reserve(3);
  mapFresh(Array);
  mapFresh(Array + 2 * granule());
  fillUpTo(Array, 3 * granule() - Bug * granule());
}

// The pointer is still good, but its array has become shorter.
SCENARIO(shrunk) {
  const CUdeviceptr Array = reserve(2);
  mapFresh(Array);
  mapFresh(Array + granule());
  fillUpTo(Array, 2 * granule());
  DRIVER(cuMemUnmap(Array + granule(), granule()));
  fillUpTo(Array, granule() + 4 * Bug);
}

SCENARIO(unmapped) {
  const CUdeviceptr Array = reserve(1);
  mapFresh(Array);
  fillUpTo(Array, 128);
  DRIVER(cuMemUnmap(Array, granule()));
  if (!Bug)
    mapFresh(Array);
  fillUpTo(Array, 128);
}

SCENARIO(copyAcross) {
  const CUdeviceptr Array = reserve(3), Seam = Array + granule();
  mapFresh(Array);
  if (!Bug)
    mapFresh(Seam);
  const int Values[] = {1, 2, 3, 4};
  // COPY: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
  DRIVER(cuMemcpyHtoD(Seam - 8, Values, sizeof Values));
  increment<<<1, 4>>>(ints(Seam - 8));
  EXPECT(sum(ints(Seam - 8), 4) == 14);
}

SCENARIO(unwritten) {
  const CUdeviceptr Array = reserve(1);
  mapFresh(Array);
  DRIVER(cuMemsetD32(Array, 1, 32 - Bug));
  increment<<<1, 32>>>(ints(Array));
  EXPECT(sum(ints(Array), 32) == 64);
}

// The second mapping shows what was written through the first, before and after
// it was made.
SCENARIO(mappedTwice) {
  const CUdeviceptr One = reserve(2), Other = reserve(2);
  const CUmemGenericAllocationHandle Handle = createGranule();
  map(One, Handle);
  fillUpTo(One, 128);
  map(Other, Handle);
  fillUpTo(One, 256);
  increment<<<1, 64>>>(ints(Other));
  EXPECT(sum(ints(One), 64) == 128);
  fillUpTo(Other, granule() + 4 * Bug);
}

// The contents belong to the handle, not to the addresses.
SCENARIO(mappedAgain) {
  const CUdeviceptr Array = reserve(1);
  const CUmemGenericAllocationHandle Handle = createGranule();
  map(Array, Handle);
  fillUpTo(Array, 128);
  DRIVER(cuMemUnmap(Array, granule()));
  map(Array, Bug ? createGranule() : Handle);
  increment<<<1, 32>>>(ints(Array));
  EXPECT(sum(ints(Array), 32) == 64);
}

// The pool grows by a mapping, and a block lies across the seam.
SCENARIO(pool) {
  const CUdeviceptr Pool = reserve(2), Across = Pool + granule() - 64;
  mapFresh(Pool);
  cudasan_pool_allocate(ints(Pool), 128, "first");
  cudasan_pool_allocate(ints(Pool + 128), 128, "second");
  mapFresh(Pool + granule());
  cudasan_pool_allocate(ints(Across), 128, "across");
  fillUpTo(Across, 128);
  fillUpTo(Pool + 128, 128);
  fillUpTo(Pool, 128 + 4 * Bug);
}

SCENARIO(poolBlockFreed) {
  const CUdeviceptr Pool = reserve(2), Block = Pool + granule();
  mapFresh(Pool);
  cudasan_pool_allocate(ints(Pool), 128, "first");
  mapFresh(Block);
  cudasan_pool_allocate(ints(Block), 128, "later");
  cudasan_pool_free(ints(Bug ? Block : Pool));
  fillUpTo(Block, 128);
}

// Blocks are announced before their memory is mapped, and outlast it.
// REMAPPED: 0 bytes after the 128-byte region 'kept'
SCENARIO(poolRemapped) {
  const CUdeviceptr Pool = reserve(1);
  cudasan_pool_allocate(ints(Pool), 128, "kept");
  mapFresh(Pool);
  fillUpTo(Pool, 128);
  CUDA(cudaDeviceSynchronize());
  DRIVER(cuMemUnmap(Pool, granule()));
  mapFresh(Pool);
  cudasan_pool_allocate(ints(Pool + 4096), 128, "later");
  fillUpTo(Pool, 128 + 4 * Bug);
  cudasan_pool_free(ints(Pool));
}
