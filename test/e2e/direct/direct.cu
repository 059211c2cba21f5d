// The host proves each of these correct launches safe and runs it directly. A
// launch that is off by one must fail its proof, and be reported.
// RUN: %compile -O2 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=verbosity=2 %t 2>&1 | FileCheck %s --check-prefix=COUNT --implicit-check-not='not direct'
// RUN: env CUDASAN_OPTIONS=verbosity=1:direct_launch=0 %t 2>&1 | FileCheck %s --check-prefix=OFF --implicit-check-not=direct
// RUN: env CUDASAN_OPTIONS=verbosity=2 not %t guarded 2>&1 | FileCheck %s --check-prefix=GUARDED
// RUN: not %t stencil 2>&1 | FileCheck %s --check-prefix=STENCIL
// RUN: not %t strided 2>&1 | FileCheck %s --check-prefix=STRIDED
// RUN: not %t divided 2>&1 | FileCheck %s --check-prefix=DIVIDED
// RUN: env CUDASAN_OPTIONS=verbosity=2 not %t reduction 2>&1 | FileCheck %s --check-prefix=REDUCTION
// RUN: not %t lanes 2>&1 | FileCheck %s --check-prefix=LANES
// RUN: not %t reversed 2>&1 | FileCheck %s --check-prefix=REVERSED
// RUN: not %t belowPower 2>&1 | FileCheck %s --check-prefix=BELOW-POWER
// RUN: not %t wrapping 2>&1 | FileCheck %s --check-prefix=WRAPPING
// RUN: env CUDASAN_OPTIONS=verbosity=2 not %t brokenPromises 2>&1 | FileCheck %s --check-prefix=PROMISES
// RUN: env CUDASAN_OPTIONS=verbosity=2 not %t alignment 2>&1 | FileCheck %s --check-prefix=ALIGNMENT
// RUN: not %t optional 2>&1 | FileCheck %s --check-prefix=OPTIONAL
// RUN: not %t advanced 2>&1 | FileCheck %s --check-prefix=ADVANCED
// RUN: not %t sameShape 2>&1 | FileCheck %s --check-prefix=SAME-SHAPE
// RUN: env CUDASAN_OPTIONS=verbosity=2 not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: env CUDASAN_OPTIONS=verbosity=2 not %t gathered 2>&1 | FileCheck %s --check-prefix=GATHERED --implicit-check-not=direct{{[^./]}}

// COUNT: [[#LAUNCHES:]] checked launches
// COUNT: [[#LAUNCHES]] of the launches were direct
// OFF: checked launches
// GUARDED: a launch of fill is not direct: it might use bytes 0 to {{[0-9]+}} of argument 1, which has 0 to {{[0-9]+$}}
// REDUCTION: is not direct: the host cannot prove the accesses to a shared or other array of its own safe
// ALIGNMENT: is not direct: the host cannot prove the accesses through argument 1 safe
// FREED: is not direct: argument 1 is not in a live allocation with fixed bounds

#include "Scenario.h"

__global__ void fill(int *Out, int Count) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  // GUARDED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+4]]:
  // SAME-SHAPE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
  // FREED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+2]]:
  if (I < Count)
    Out[I] = 1;
}

SCENARIO(guarded) {
  int *Out = zeros(100);
  fill<<<4, 32>>>(Out, 100 + Bug);
  EXPECT(sum(Out, 100) == 100);
}

// A proof is kept, but it says nothing of the next launch's allocations.
SCENARIO(sameShape) {
  fill<<<4, 32>>>(zeros(100), 100);
  int *Out = zeros(101);
  fill<<<4, 32>>>(Out + 1 + Bug, 100);
  EXPECT(sum(Out, 101) == 100);
}

SCENARIO(freed) {
  int *Out = zeros(100);
  fill<<<4, 32>>>(Out, 100);
  if (Bug)
    CUDA(cudaFree(Out));
  fill<<<4, 32>>>(Out, 100);
  CUDA(cudaDeviceSynchronize());
}

__global__ void addAbove(const int *In, int *Out, int Width, int Skipped) {
  const int X = blockIdx.x * blockDim.x + threadIdx.x, Y = threadIdx.y;
  if (X >= Width || Y == Skipped)
    return;
  // STENCIL: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[Y * Width + X] = In[(Y - 1) * Width + X];
}

SCENARIO(stencil) {
  int *Out = zeros(40);
  addAbove<<<2, dim3(8, 4)>>>(iota(30), Out, 10, Bug);
  EXPECT(fetch(Out + 39) == 29);
}

__global__ void fillRows(int *Out, size_t Width) {
  for (int X = threadIdx.x; X < Width; X += blockDim.x)
    // STRIDED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Out[blockIdx.x * Width + X] = 1;
}

SCENARIO(strided) {
  int *Out = zeros(3 * 77 - Bug);
  fillRows<<<3, 32>>>(Out, 77);
  EXPECT(sum(Out, 3 * 77) == 3 * 77);
}

struct Matrix {
  int *Cells;
  int Rows, Columns;
};

__global__ void flip(Matrix To) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < To.Rows * To.Columns)
    // DIVIDED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    To.Cells[I % To.Rows * To.Columns + I / To.Rows] = I;
}

SCENARIO(divided) {
  int *Cells = zeros(7 * 11 - Bug);
  flip<<<3, 32>>>({Cells, 7, 11});
  EXPECT(fetch(Cells + 1) == 7);
}

__global__ void addUp(int *Total) {
  extern __shared__ int Partial[];
  // REDUCTION: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Partial[threadIdx.x] = 1;
  for (unsigned Step = 1; Step < blockDim.x; Step *= 2) {
    __syncthreads();
    if (const unsigned I = 2 * Step * threadIdx.x; I < blockDim.x)
      Partial[I] += Partial[I + Step];
  }
  if (threadIdx.x == 0)
    *Total = Partial[0];
}

SCENARIO(reduction) {
  int *Total = zeros(1);
  addUp<<<1, 64, (64 - Bug) * sizeof(int)>>>(Total);
  EXPECT(fetch(Total) == 64);
}

__global__ void readPadded(int *Out, int Back) {
  __shared__ int Rows[128];
  Rows[threadIdx.x] = Rows[threadIdx.x + 64] = 1;
  __syncthreads();
  // LANES: SUMMARY: CudaSanitizer: shared-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = Rows[int(2 * threadIdx.x - threadIdx.x % 32) - Back];
}

SCENARIO(lanes) {
  int *Out = zeros(64);
  readPadded<<<1, 64>>>(Out, Bug);
  EXPECT(sum(Out, 64) == 64);
}

__global__ void fillReversed(int *Out, int Bits) {
  // REVERSED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[__brev(threadIdx.x) >> (32 - Bits)] = 1;
}

SCENARIO(reversed) {
  int *Out = zeros(61 - Bug);
  fillReversed<<<1, 16>>>(Out, 6);
  EXPECT(sum(Out, 61) == 16);
}

__global__ void fillBelowPower(int *Out, unsigned Bits) {
  for (unsigned I = threadIdx.x; I < 1U << Bits; I += blockDim.x)
    // BELOW-POWER: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    Out[I] = 1;
}

SCENARIO(belowPower) {
  int *Out = zeros(128 - Bug);
  fillBelowPower<<<1, 24>>>(Out, 7);
  EXPECT(sum(Out, 128) == 128);
}

__global__ void fillWrapped(int *Out, int First) {
  // WRAPPING: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[int8_t(First + threadIdx.x)] = 1;
}

SCENARIO(wrapping) {
  int *Out = zeros(256);
  fillWrapped<<<1, 8>>>(Out, 120 + Bug);
  EXPECT(sum(Out, 256) == 8);
}

__global__ void fillWide(int *Out, int Step) {
  // ALIGNMENT: SUMMARY: CudaSanitizer: misaligned-access {{.*}}.cu:[[@LINE+1]]:
  *reinterpret_cast<long long *>(Out + threadIdx.x * Step) = 1;
}

SCENARIO(alignment) {
  int *Out = zeros(64);
  fillWide<<<1, 8>>>(Out, 2 + Bug);
  EXPECT(sum(Out, 64) == 8);
}

__global__ void addBias(int *Out, const int *Bias, bool HasBias) {
  // OPTIONAL: SUMMARY: CudaSanitizer: null-dereference {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = HasBias ? Bias[threadIdx.x] : 1;
}

SCENARIO(optional) {
  int *Out = zeros(8);
  addBias<<<1, 8>>>(Out, nullptr, Bug);
  EXPECT(sum(Out, 8) == 8);
}

// The optional argument is tested after it has been advanced.
__global__ void addRowBias(int *Out, const int *Bias, size_t RowSize) {
  Bias += blockIdx.x * RowSize * size_t(Bias != nullptr);
  // ADVANCED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[blockIdx.x * 8 + threadIdx.x] = Bias ? Bias[threadIdx.x] : 1;
}

SCENARIO(advanced) {
  int *Out = zeros(16);
  addRowBias<<<2, 8>>>(Out, nullptr, 8);
  EXPECT(sum(Out, 16) == 16);
  addRowBias<<<2, 8>>>(Out, zeros(16), 8 + Bug);
  EXPECT(sum(Out, 16) == 0);
}

// The copy checks a loaded index itself, and its report names the kernel.
__global__ void gather(const int *In, const int *Indices, int *Out) {
  // GATHERED: READ of size 4 at {{.*}} by thread (7,0,0)
  // GATHERED: gather<<<(1,1,1),(8,1,1)>>> launched here
  // GATHERED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:{{[0-9]+}} in gather(int const*, int const*, int*)
  Out[threadIdx.x] = In[Indices[threadIdx.x]];
}

SCENARIO(gathered) {
  int *Out = zeros(8);
  gather<<<1, 8>>>(iota(8 - Bug), iota(8), Out);
  EXPECT(fetch(Out + 7) == 7);
}

__global__ void markSlice(int *Volume, int Slice, int Size) {
  (Volume + Slice * Size)[threadIdx.x] = 1;
}

// The offset is 0 if it wraps, but the compiler may compute it in 64 bits. So
// it is not proved, whether or not this device then leaves the array.
// PROMISES: a launch of markSlice is not direct: the host cannot prove
SCENARIO(brokenPromises) {
  int *Out = zeros(32);
  markSlice<<<1, 32>>>(Out, Bug ? 1 << 16 : 0, 1 << 16);
  EXPECT(sum(Out, 32) == 32 && !Bug);
}
