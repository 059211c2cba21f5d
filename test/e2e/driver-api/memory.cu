// Memory from the driver API is checked like the runtime API's.
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefixes=FILL,OVERFLOW
// RUN: not %t manyAllocations 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: not %t remadeLarger 2>&1 | FileCheck %s --check-prefixes=FILL,REMADE
// RUN: not %t pitched 2>&1 | FileCheck %s --check-prefixes=FILL,PITCHED
// RUN: not %t managed 2>&1 | FileCheck %s --check-prefixes=FILL,MANAGED
// RUN: not %t pinned 2>&1 | FileCheck %s --check-prefixes=FILL,PINNED
// RUN: not %t useAfterFree 2>&1 | FileCheck %s --check-prefix=USE-AFTER-FREE
// RUN: not %t doubleFree 2>&1 | FileCheck %s --check-prefix=DOUBLE-FREE
// RUN: not %t freedByOtherApi 2>&1 | FileCheck %s --check-prefix=OTHER-API
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 not %t leak 2>&1 | FileCheck %s --check-prefix=LEAK
// RUN: not %t unwritten 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// RUN: not %t endPointer 2>&1 | FileCheck %s --check-prefix=END-POINTER

#include "Inputs/Driver.h"

// OVERFLOW: 0 bytes after the 400-byte region
// OVERFLOW: allocated by cuMemAlloc here:
// REMADE: 0 bytes after the 4000-byte region
// PITCHED: allocated by cuMemAllocPitch here:
// MANAGED: allocated by cuMemAllocManaged here:
// PINNED: allocated by cuMemAllocHost here:
// USE-AFTER-FREE: freed by cuMemFree here:
// USE-AFTER-FREE: allocated by cuMemAlloc here:
__global__ void fill(int *Out) {
  // FILL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
  // USE-AFTER-FREE: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

static void fillAndFree(CUdeviceptr Out, int Count) {
  fill<<<1, Count>>>(ints(Out));
  DRIVER(cuCtxSynchronize());
  EXPECT(sum(ints(Out), Count) == Count);
  DRIVER(cuMemFree(Out));
}

SCENARIO(overflow) { fillAndFree(allocateInts(100), 100 + Bug); }

__global__ void fillThrough(int *const *Table, int Count) {
  // MANY: 0 bytes after the 40-byte region
  // MANY: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Table[blockIdx.x][Count - 1] = 1;
}

// The oldest array is still known, though its launch does not name it.
SCENARIO(manyAllocations) {
  CUdeviceptr Arrays[100];
  for (CUdeviceptr &Array : Arrays) {
    Array = allocateInts(10);
    fill<<<1, 10>>>(ints(Array));
  }
  const CUdeviceptr Table = allocateInts(sizeof Arrays / sizeof(int));
  DRIVER(cuMemcpyHtoD(Table, Arrays, sizeof Arrays));
  fillThrough<<<Bug ? 1 : 100, 1>>>(reinterpret_cast<int **>(Table), 10 + Bug);
  for (const CUdeviceptr Array : Arrays)
    fillAndFree(Array, 10);
  DRIVER(cuMemFree(Table));
}

// Without a quarantine, each may get the address of the one before.
SCENARIO(remadeLarger) {
  CUDA(cudaFree(zeros(8)));
  for (const int Count : {10, 100, 1000})
    fillAndFree(allocateInts(Count), Count + (Bug && Count == 1000));
}

SCENARIO(pitched) {
  CUdeviceptr Rows;
  size_t Pitch;
  startDriver();
  DRIVER(cuMemAllocPitch(&Rows, &Pitch, 100, 2, sizeof(int)));
  int *Row = ints(Rows + Pitch);
  fill<<<1, Bug ? Pitch / sizeof(int) + 1 : 25>>>(Row);
  EXPECT(sum(Row, 25) == 25);
  DRIVER(cuMemFree(Rows));
}

SCENARIO(managed) {
  CUdeviceptr Out;
  startDriver();
  DRIVER(cuMemAllocManaged(&Out, 32 * sizeof(int), CU_MEM_ATTACH_GLOBAL));
  fillAndFree(Out, 32 + Bug);
}

SCENARIO(pinned) {
  void *Out;
  startDriver();
  DRIVER(cuMemAllocHost(&Out, 32 * sizeof(int)));
  fill<<<1, 32 + Bug>>>(static_cast<int *>(Out));
  EXPECT(sum(static_cast<int *>(Out), 32) == 32);
  DRIVER(cuMemFreeHost(Out));
}

SCENARIO(useAfterFree) {
  const CUdeviceptr Out = allocateInts(32);
  if (Bug)
    DRIVER(cuMemFree(Out));
  fillAndFree(Out, 32);
}

SCENARIO(doubleFree) {
  const CUdeviceptr Out = allocateInts(32);
  fillAndFree(Out, 32);
  // DOUBLE-FREE: freed by cuMemFree here:
  // DOUBLE-FREE: allocated by cuMemAlloc here:
  // DOUBLE-FREE: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+1]] in
  DRIVER(cuMemFree(Bug ? Out : allocateInts(32)));
}

// Either API may free what the other has allocated.
SCENARIO(freedByOtherApi) {
  fillAndFree(reinterpret_cast<CUdeviceptr>(zeros(32)), 32);
  const CUdeviceptr Out = allocateInts(32);
  CUDA(cudaFree(ints(Out)));
  // OTHER-API: freed by cudaFree here:
  // OTHER-API: SUMMARY: CudaSanitizer: double-free {{.*}}.cu:[[@LINE+2]] in
  if (Bug)
    DRIVER(cuMemFree(Out));
}

SCENARIO(leak) {
  CUdeviceptr Out;
  startDriver();
  // LEAK: SUMMARY: CudaSanitizer: memory-leak {{.*}}.cu:[[@LINE+1]] in leak(bool)
  DRIVER(cuMemAlloc(&Out, 32 * sizeof(int)));
  fill<<<1, 32>>>(ints(Out));
  EXPECT(sum(ints(Out), 32) == 32);
  if (!Bug)
    DRIVER(cuMemFree(Out));
}

__global__ void increment(int *Array) {
  // UNWRITTEN: is 124 bytes inside the 128-byte region
  // UNWRITTEN: SUMMARY: CudaSanitizer: uninitialized-read {{.*}}.cu:[[@LINE+1]]:
  ++Array[threadIdx.x];
}

SCENARIO(unwritten) {
  const CUdeviceptr Array = allocateInts(32);
  DRIVER(cuMemsetD32(Array, 1, 32 - Bug));
  increment<<<1, 32>>>(ints(Array));
  EXPECT(sum(ints(Array), 32) == 64);
  DRIVER(cuMemFree(Array));
}

__global__ void fillBefore(int *End) {
  // END-POINTER: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  End[-1 - int(threadIdx.x)] = 1;
}

// Without redzones, one allocation's end would be the next one's start.
SCENARIO(endPointer) {
  CUdeviceptr Arrays[4];
  for (CUdeviceptr &Array : Arrays)
    Array = allocateInts(128);
  for (const CUdeviceptr Array : Arrays) {
    fillBefore<<<1, 128 + Bug>>>(ints(Array) + 128);
    EXPECT(sum(ints(Array), 128) == 128);
  }
  for (const CUdeviceptr Array : Arrays)
    DRIVER(cuMemFree(Array));
}

// The redzone and the quarantine do not show in the driver's answers.
SCENARIO(describedAsAsked) {
  const CUdeviceptr Array = allocateInts(100);
  CUdeviceptr Begin;
  size_t Size;
  DRIVER(cuMemGetAddressRange(&Begin, &Size, Array + 8));
  EXPECT(Begin == Array && Size == 400);
  DRIVER(cuPointerGetAttribute(&Size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, Array));
  EXPECT(Size == 400);
  DRIVER(cuMemFree(Array));
  unsigned Type = CU_MEMORYTYPE_DEVICE;
  CUpointer_attribute Question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void *Answer = &Type;
  EXPECT(cuPointerGetAttribute(&Type, Question, Array) ==
         CUDA_ERROR_INVALID_VALUE);
  DRIVER(cuPointerGetAttributes(1, &Question, &Answer, Array));
  EXPECT(Type == 0);
}
