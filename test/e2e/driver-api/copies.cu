// The driver's copies and fills must stay inside their allocations, and what
// they write counts as written.
// RUN: %compile -O2 %s -lcuda -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t toDevice 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemcpyHtoD -DIN=toDevice
// RUN: not %t toHost 2>&1 | FileCheck %s -DACCESS=READ -DCALL=cuMemcpyDtoH -DIN=toHost
// RUN: not %t onDevice 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemcpyDtoD -DIN=onDevice
// RUN: not %t unified 2>&1 | FileCheck %s -DACCESS=READ -DCALL=cuMemcpy -DIN=unified
// RUN: not %t inStream 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemcpyHtoDAsync -DIN=inStream
// RUN: not %t rows 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemcpy2D -DIN=rows
// RUN: not %t bytes 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemsetD8 -DIN=bytes
// RUN: not %t halves 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemsetD16 -DIN=halves
// RUN: not %t wordsInStream 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemsetD32Async -DIN=wordsInStream
// RUN: not %t rowsOfWords 2>&1 | FileCheck %s -DACCESS=WRITE -DCALL=cuMemsetD2D32 -DIN=rowsOfWords

// CHECK: ERROR: CudaSanitizer: api-out-of-bounds
// CHECK-NEXT: [[ACCESS]] of size {{.*}} by [[CALL]]{{$}}
// CHECK: the 64-byte region
// CHECK: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}copies.cu:{{[0-9]+}} in [[IN]](bool)

#include "Inputs/Driver.h"

constexpr int Count = 16, Size = Count * sizeof(int);

// It has room for each bug's extra element.
static int Host[2 * Count] = {0, 1, 2,  3,  4,  5,  6,  7,
                              8, 9, 10, 11, 12, 13, 14, 15};

__global__ void addUp(const int *Array, int *Total) {
  atomicAdd(Total, Array[threadIdx.x]);
}

// A kernel reads each element, so an unwritten one would be reported.
static int total(CUdeviceptr Array) {
  int *Total = zeros(1);
  addUp<<<1, Count>>>(ints(Array), Total);
  return fetch(Total);
}

static CUdeviceptr deviceIota(int Elements) {
  return reinterpret_cast<CUdeviceptr>(iota(Elements));
}

SCENARIO(toDevice) {
  const CUdeviceptr To = allocateInts(Count);
  DRIVER(cuMemcpyHtoD(To, Host, Size + Bug));
  EXPECT(total(To) == triangle(Count));
}

SCENARIO(toHost) {
  int To[2 * Count] = {};
  DRIVER(cuMemcpyDtoH(To, deviceIota(Count), Size + Bug));
  EXPECT(memcmp(To, Host, Size) == 0);
}

SCENARIO(onDevice) {
  const CUdeviceptr To = allocateInts(Count);
  DRIVER(cuMemcpyDtoD(To, deviceIota(2 * Count), Size + Bug));
  EXPECT(total(To) == triangle(Count));
}

SCENARIO(unified) {
  const CUdeviceptr To = allocateInts(2 * Count);
  DRIVER(cuMemcpy(To, deviceIota(Count), Size + Bug));
  EXPECT(total(To) == triangle(Count));
}

SCENARIO(inStream) {
  const CUdeviceptr To = allocateInts(Count);
  DRIVER(cuMemcpyHtoDAsync(To, Host, Size + Bug, makeStream()));
  EXPECT(total(To) == triangle(Count));
}

SCENARIO(rows) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): set below.
  CUDA_MEMCPY2D Copy = {};
  Copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  Copy.srcHost = Host;
  Copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  Copy.dstDevice = allocateInts(Count);
  Copy.dstY = Bug;
  Copy.srcPitch = Copy.dstPitch = Copy.WidthInBytes = Size / 2;
  Copy.Height = 2;
  DRIVER(cuMemcpy2D(&Copy));
  EXPECT(total(Copy.dstDevice) == triangle(Count));
}

SCENARIO(bytes) {
  const CUdeviceptr To = allocateInts(Count);
  DRIVER(cuMemsetD8(To, 1, Size + Bug));
  EXPECT(total(To) == Count * 0x01010101);
}

SCENARIO(halves) {
  const CUdeviceptr To = allocateInts(Count);
  DRIVER(cuMemsetD16(To, 0x102, Size / 2 + Bug));
  EXPECT(total(To) == Count * 0x01020102);
}

SCENARIO(wordsInStream) {
  const CUdeviceptr To = allocateInts(Count);
  DRIVER(cuMemsetD32Async(To, 0x10203, Count + Bug, makeStream()));
  EXPECT(total(To) == Count * 0x10203);
}

SCENARIO(rowsOfWords) {
  const CUdeviceptr To = deviceIota(Count);
  DRIVER(cuMemsetD2D32(To, Size / 2, 0, 1, 2 + Bug));
  EXPECT(total(To) == triangle(Count) - Count / 2);
}
