// Copies through tensor maps, and wgmma's matrices.
// REQUIRES: gpu-device
// UNSUPPORTED: not-hopper
// RUN: %sanitize -I%S/../Inputs --offload-arch=sm_90a %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t lastTile 2>&1 | FileCheck %s --check-prefix=LAST-TILE
// RUN: not %t wrongStride 2>&1 | FileCheck %s --check-prefix=WRONG-STRIDE
// RUN: not %t reduction 2>&1 | FileCheck %s --check-prefix=REDUCTION
// RUN: not %t prefetch 2>&1 | FileCheck %s --check-prefix=PREFETCH
// RUN: not %t freedTensor 2>&1 | FileCheck %s --check-prefix=FREED-TENSOR
// RUN: not %t pooled 2>&1 | FileCheck %s --check-prefix=POOLED
// RUN: not %t scattered 2>&1 | FileCheck %s --check-prefix=SCATTERED
// RUN: not %t smallTile 2>&1 | FileCheck %s --check-prefix=SMALL-TILE
// RUN: not %t ringOfTiles 2>&1 | FileCheck %s --check-prefix=RING-OF-TILES
// RUN: not %t lateBox 2>&1 | FileCheck %s --check-prefix=LATE-BOX
// RUN: not %t mapArray 2>&1 | FileCheck %s --check-prefix=MAP-ARRAY
// RUN: not %t changedMap 2>&1 | FileCheck %s --check-prefix=CHANGED-MAP
// RUN: not %t unwrittenTile 2>&1 | FileCheck %s --check-prefix=UNWRITTEN-TILE
// RUN: not %t strictness 2>&1 | FileCheck %s --check-prefix=STRICTNESS
// RUN: %cudasan-nvcc -fcudasan-compiler=nvcc -I%S/../Inputs -gencode arch=compute_90a,code=sm_90a %s -o %t.ptx
// RUN: %t.ptx 2>&1 | %passed
// RUN: not %t.ptx lastTile 2>&1 | FileCheck %s --check-prefix=LIFTED
// RUN: not %t.ptx changedMap 2>&1 | FileCheck %s --check-prefix=LIFTED
// RUN: not %t.ptx matrix 2>&1 | FileCheck %s --check-prefix=MATRIX
// LIFTED: that is a row of a tensor copy

#include "Inputs/TensorMaps.h"

#include <cudasan/cudasan.h>
#include <utility>

constexpr int Width = 32, BoxRows = 8, TileSize = Width * BoxRows;

static CUtensorMap mapOf(int *Data, uint64_t Rows, uint64_t Stride = Width) {
  const uint64_t Sizes[] = {Width, Rows}, Strides[] = {Stride * sizeof(int)};
  const uint32_t Box[] = {Width, BoxRows}, Steps[] = {1, 1};
  CUtensorMap Map;
  EXPECT(!DRIVER(cuTensorMapEncodeTiled)(&Map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2,
                                         Data, Sizes, Strides, Box, Steps, {},
                                         {}, {}, {}));
  return Map;
}

__device__ int sumOfBox(const CUtensorMap *Map, int Row, int *Tile) {
  __shared__ uint64_t Barrier;
  expectBytes(&Barrier, TileSize * sizeof(int));
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::"
               "complete_tx::bytes [%0], [%1, {0, %2}], [%3];" ::"r"(
                   sharedAddress(Tile)),
               "l"(Map), "r"(Row), "r"(sharedAddress(&Barrier))
               : "memory");
  int Sum = !awaitBytes(&Barrier);
  for (int I = 0; I < TileSize; ++I)
    Sum += Tile[I];
  return Sum;
}

__global__ void load(const __grid_constant__ CUtensorMap Map, int Row,
                     int *Sum) {
  __shared__ __align__(128) int Tile[TileSize];
  *Sum = sumOfBox(&Map, Row, Tile);
}

static int loadSum(const CUtensorMap &Map, int Row) {
  int *Sum = zeros(1);
  load<<<1, 1>>>(Map, Row, Sum);
  return fetch(Sum);
}

SCENARIO(lastTile) {
  int *Data = iota(10 * Width);
  // A map may declare more than there is, and a box may leave what it declares.
  EXPECT(loadSum(mapOf(Data, 1 << 30), -6) == triangle(2 * Width));
  EXPECT(loadSum(mapOf(Data, 12), 12) == 0);
  // LAST-TILE: ERROR: CudaSanitizer: global-buffer-overflow
  // LAST-TILE-NEXT: READ of size 128
  // LAST-TILE: that is a row of a tensor copy of 32x8 elements from (0,8)
  // LAST-TILE-NEXT: its map declares 32x11 elements at {{.*}}, with strides of (4,128) bytes
  // LAST-TILE-NEXT: is 0 bytes after the 1280-byte region
  EXPECT(loadSum(mapOf(Data, 10 + Bug), 8) ==
         triangle(10 * Width) - triangle(8 * Width));
}

template <bool Adds>
__global__ void storeOnes(const __grid_constant__ CUtensorMap Map) {
  __shared__ __align__(128) int Tile[TileSize];
  Tile[threadIdx.x] = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  // The other lanes' coordinates would be out of bounds.
  const int Row = threadIdx.x * BoxRows;
  if (Adds)
    asm volatile("{ .reg .pred p; setp.eq.s32 p, %2, 0; @p cp.reduce.async."
                 "bulk.tensor.2d.global.shared::cta.add.bulk_group"
                 " [%0, {0, %2}], [%1]; }" ::"l"(&Map),
                 "r"(sharedAddress(Tile)), "r"(Row)
                 : "memory");
  else if (Row == 0)
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"
                 " [%0, {0, 0}], [%1];" ::"l"(&Map),
                 "r"(sharedAddress(Tile))
                 : "memory");
  awaitStores();
}

SCENARIO(wrongStride) {
  int *Data;
  CUDA(cudaMalloc(&Data, TileSize * sizeof(int)));
  // WRONG-STRIDE: ERROR: CudaSanitizer: global-buffer-overflow
  // WRONG-STRIDE-NEXT: WRITE of size 128
  // WRONG-STRIDE: with strides of (4,512) bytes
  storeOnes<false><<<1, TileSize>>>(mapOf(Data, BoxRows, Bug ? 128 : Width));
  cudasan_assert_written(Data, TileSize * sizeof(int));
  EXPECT(sum(Data, TileSize) == TileSize);
}

SCENARIO(reduction) {
  int *Data = zeros(TileSize - Bug);
  // REDUCTION: WRITE of size 128 at {{.*}} by thread (0,0,0)
  // REDUCTION: the access ends 4 bytes after it
  storeOnes<true><<<1, TileSize>>>(mapOf(Data, 1000));
  EXPECT(sum(Data, TileSize) == TileSize);
}

__global__ void prefetchBox(const __grid_constant__ CUtensorMap Map, int Row) {
  // PREFETCH: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  asm volatile(
      "cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {0, %1}];" ::"l"(&Map),
      "r"(Row));
}

SCENARIO(prefetch) {
  prefetchBox<<<1, 1>>>(mapOf(zeros(TileSize), 1000), Bug);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(freedTensor) {
  int *Data = zeros(TileSize);
  const CUtensorMap Map = mapOf(Data, BoxRows);
  CUDA(cudaFree(Data));
  // FREED-TENSOR: ERROR: CudaSanitizer: use-after-free
  // FREED-TENSOR: freed by cudaFree
  loadSum(Map, Bug ? 0 : BoxRows);
}

SCENARIO(pooled) {
  int *Heap = zeros(2 * TileSize);
  cudasan_pool_allocate(Heap, TileSize * sizeof(int), "keys");
  cudasan_pool_allocate(Heap + TileSize, TileSize * sizeof(int), "values");
  // POOLED: 0 bytes after the 1024-byte region 'keys'
  loadSum(mapOf(Heap, BoxRows + Bug), BoxRows);
}

SCENARIO(scattered) {
  int *First = iota(Width), *Second = iota(Width - Bug);
  if (Second < First)
    std::swap(First, Second);
  // SCATTERED: the access ends 4 bytes after it
  EXPECT(loadSum(mapOf(First, 2, Second - First), 0) == 2 * triangle(Width));
}

__global__ void loadDynamic(const CUtensorMap *Map, int *Sum) {
  extern __shared__ __align__(128) int Dynamic[];
  *Sum = sumOfBox(Map, 0,
                  reinterpret_cast<int *>((uintptr_t(Dynamic) + 127) & -128));
}

static CUtensorMap *upload(const CUtensorMap &Map) {
  CUtensorMap *Copy;
  CUDA(cudaMalloc(&Copy, sizeof Map));
  CUDA(cudaMemcpy(Copy, &Map, sizeof Map, cudaMemcpyDefault));
  return Copy;
}

SCENARIO(smallTile) {
  // The rows that are clipped still take room.
  // SMALL-TILE: ERROR: CudaSanitizer: shared-buffer-overflow
  // SMALL-TILE-NEXT: WRITE of size 1024
  loadDynamic<<<1, 1, (TileSize - Bug) * sizeof(int)>>>(
      upload(mapOf(zeros(Width), 1)), zeros(1));
  CUDA(cudaDeviceSynchronize());
}

// The map is looked at once, and a guard decides whether the tiles have checks.
__global__ void storeRing(const __grid_constant__ CUtensorMap Map, int Boxes) {
  extern __shared__ __align__(128) int Dynamic[];
#pragma unroll 1
  for (int Box = 0, Stage = 0; Box < Boxes; ++Box) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"
                 " [%0, {0, %2}], [%1];" ::"l"(&Map),
                 "r"(sharedAddress(Dynamic + Stage * TileSize)),
                 "r"(Box * BoxRows)
                 : "memory");
    Stage = Stage + 1 == 3 ? 0 : Stage + 1;
  }
  awaitStores();
}

SCENARIO(ringOfTiles) {
  // RING-OF-TILES: ERROR: CudaSanitizer: shared-buffer-overflow
  // RING-OF-TILES-NEXT: READ of size 1024
  storeRing<<<1, 1, (3 * TileSize - Bug) * sizeof(int)>>>(
      mapOf(zeros(5 * TileSize), 5 * BoxRows), 5);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(lateBox) {
  // LATE-BOX: that is a row of a tensor copy of 32x8 elements from (0,32)
  storeRing<<<1, 1, 3 * TileSize * sizeof(int)>>>(
      mapOf(zeros(5 * TileSize - Bug), 5 * BoxRows), 5);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(mapArray) {
  int *Sum = zeros(1);
  // MAP-ARRAY: READ of size 64
  // MAP-ARRAY: 0 bytes after the 128-byte region
  loadDynamic<<<1, 1, TileSize * sizeof(int)>>>(
      upload(mapOf(iota(Width), 1)) + Bug, Sum);
  EXPECT(fetch(Sum) == triangle(Width));
}

// One place copies through a map before and after it is changed.
__global__ void loadEach(CUtensorMap *Map, int *Second, int Count, int *Sum) {
  __shared__ __align__(128) int Tile[TileSize];
#pragma unroll 1
  for (int Round = 0; Round < Count; ++Round) {
    *Sum += sumOfBox(Map, 0, Tile);
    asm volatile(
        "tensormap.replace.tile.global_address.global.b1024.b64"
        " [%0], %1;"
        "fence.proxy.tensormap::generic.release.gpu;"
        "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(Map),
        "l"(Second)
        : "memory");
  }
}

SCENARIO(changedMap) {
  int *Sum = zeros(1);
  // CHANGED-MAP: 1020-byte region
  loadEach<<<1, 1>>>(upload(mapOf(zeros(TileSize), BoxRows)),
                     iota(TileSize - Bug), 2, Sum);
  EXPECT(fetch(Sum) == triangle(TileSize));
}

SCENARIO(unwrittenTile) {
  int *Data;
  CUDA(cudaMalloc(&Data, TileSize * sizeof(int)));
  CUDA(cudaMemset(Data, 0, (BoxRows - Bug) * Width * sizeof(int)));
  // UNWRITTEN-TILE: ERROR: CudaSanitizer: uninitialized-read
  loadSum(mapOf(Data, BoxRows), 0);
}

__global__ void addLast(const char *Bytes, int *Sum) { *Sum += Bytes[63]; }

// Beside a writer that is not followed, one byte would be too little evidence.
SCENARIO(strictness) {
  char *Bytes;
  CUDA(cudaMalloc(&Bytes, 64));
  CUDA(cudaMemset(Bytes, 0, 64 - Bug));
  const CUtensorMap Map = mapOf(zeros(TileSize), BoxRows);
  storeOnes<false><<<1, TileSize>>>(Map);
  EXPECT(loadSum(Map, 0) == TileSize);
  // STRICTNESS: SUMMARY: CudaSanitizer: uninitialized-read {{.*}} in addLast
  addLast<<<1, 1>>>(Bytes, zeros(1));
  CUDA(cudaDeviceSynchronize());
}

// Multiplies 64 rows of 16 ones by their first 8 rows. Each group of 8 rows has
// 256 bytes.
__global__ void multiply(int Words, float *Product) {
  extern __shared__ __align__(128) int Dynamic[];
  for (int I = threadIdx.x; I < Words; I += blockDim.x)
    Dynamic[I] = 0x3c003c00;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const uint64_t Descriptor = (sharedAddress(Dynamic) >> 4 & 0x3fff) |
                              128 / 16 << 16 | uint64_t(256 / 16) << 32;
  float D[4] = {};
  // MATRIX: ERROR: CudaSanitizer: shared-buffer-overflow
  // MATRIX-NEXT: READ of size 16
  // MATRIX: 0 bytes after the 2032-byte
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
               " {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
               "wgmma.commit_group.sync.aligned;"
               "wgmma.wait_group.sync.aligned 0;"
               : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
               : "l"(Descriptor)
               : "memory");
  atomicAdd(Product, D[0] + D[1] + D[2] + D[3]);
}

SCENARIO(matrix) {
  auto *Product = reinterpret_cast<float *>(zeros(1));
  const int Bytes = 8 * 256 - 16 * Bug;
  multiply<<<1, 128, Bytes>>>(Bytes / 4, Product);
  float Sum = 0;
  CUDA(cudaMemcpy(&Sum, Product, sizeof Sum, cudaMemcpyDefault));
  EXPECT(Sum == 64 * 8 * 16);
}
