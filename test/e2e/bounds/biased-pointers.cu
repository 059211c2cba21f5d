// A pointer may lie outside its object, as long as the accesses lie inside.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t oneBased 2>&1 | FileCheck %s --check-prefix=ONE-BASED
// RUN: not %t endPointer 2>&1 | FileCheck %s --check-prefix=END-POINTER
// RUN: not %t chosenPointer 2>&1 | FileCheck %s --check-prefix=CHOSEN-POINTER
// RUN: not %t shiftedOntoStart 2>&1 | FileCheck %s --check-prefix=SHIFTED
// RUN: not %t shiftedInLoop 2>&1 | FileCheck %s --check-prefix=SHIFTED
// RUN: not %t distanceAsArgument 2>&1 | FileCheck %s --check-prefix=DISTANCE

#include "Scenario.h"

__global__ void fill(int *Out, long First) {
  // ONE-BASED: is 0 bytes after the 2048-byte region
  // ONE-BASED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[First + threadIdx.x] = 1;
}

SCENARIO(oneBased) {
  int *Out = zeros(512);
  fill<<<1, 512 + Bug>>>(Out - 1, 1);
  EXPECT(sum(Out, 512) == 512);
}

// A slice of a larger domain is indexed with the domain's coordinates, so its
// base may fall inside another allocation, live or freed.
SCENARIO(baseInNeighbour) {
  int *Live = zeros(512), *Freed = zeros(512), *Out = zeros(512);
  CUDA(cudaFree(Freed));
  fill<<<1, 256>>>(Live + 3, Out - (Live + 3));
  fill<<<1, 256>>>(Freed + 3, Out + 256 - (Freed + 3));
  EXPECT(sum(Out, 512) == 512 && sum(Live, 512) == 0);
}

// Neither argument is the shift.
__global__ void fillRow(int *Domain, long Row, long Width) {
  // SHIFTED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Domain[Row * Width + threadIdx.x] = 1;
}

// Without the host's shift, the same launch is a far overflow.
SCENARIO(shiftedOntoStart) {
  int *First = zeros(64), *Second = zeros(64);
  int *Low = First < Second ? First : Second;
  int *High = First < Second ? Second : First;
  const volatile long Row = 32, Width = (High - Low) / Row;
  if (Bug)
    fillRow<<<1, 64>>>(Low, Row, Width);
  else
    fillRow<<<1, 64>>>(High - Row * Width, Row, Width);
  EXPECT(sum(High, 64) == 64 && sum(Low, 64) == 0);
}

constexpr int SlabCount = 16;

// The optimizer turns this into vector instructions.
__attribute__((noinline)) static void shiftAll(int **Slabs, long By) {
  for (int I = 0; I < SlabCount; ++I)
    Slabs[I] -= By;
}

SCENARIO(shiftedInLoop) {
  int *First = zeros(64), *Second = zeros(64);
  int *Low = First < Second ? First : Second;
  int *High = First < Second ? Second : First;
  const volatile long Row = 32, Width = (High - Low) / Row;
  int *Slabs[SlabCount];
  for (int *&Slab : Slabs)
    Slab = Bug ? Low : High;
  shiftAll(Slabs, Bug ? 0 : Row * Width);
  fillRow<<<1, 64>>>(Slabs[5], Row, Width);
  EXPECT(sum(High, 64) == 64 && sum(Low, 64) == 0);
}

struct Planes {
  int *First;
  int Stride;
};

__global__ void fillNextPlane(Planes P) {
  // DISTANCE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  P.First[P.Stride + (int)threadIdx.x] += 1;
}

SCENARIO(distanceAsArgument) {
  int *A = zeros(64), *B = zeros(64);
  fillNextPlane<<<1, 32>>>({A, int(B - A) + Bug});
  fillNextPlane<<<1, 16>>>({B, int(A - B)});
  EXPECT(sum(A, 64) == 16 && sum(B, 64) == 32);
}

__global__ void fillBackward(int *End, int First) {
  // END-POINTER: WRITE of size 4 at {{.*}} by thread (0,0,0)
  // END-POINTER: is 0 bytes after the 2048-byte region
  // END-POINTER: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  End[-First - (int)threadIdx.x] = 1;
}

SCENARIO(endPointer) {
  int *Out = zeros(512), *Next = zeros(512);
  fillBackward<<<1, 512>>>(Out + 512, Bug ? 0 : 1);
  EXPECT(sum(Out, 512) == 512 && sum(Next, 512) == 0);
}

__device__ __noinline__ void store(int *Array, long Index) { Array[Index] = 1; }

__global__ void storeByDifference(int *A, int *B) {
  long Distance = B - A;
  A[Distance + threadIdx.x] = 1;
  store(A, Distance + 32 + threadIdx.x);
}

SCENARIO(pointerDifference) {
  int *A = zeros(64), *B = zeros(64);
  storeByDifference<<<1, 32>>>(A, B);
  EXPECT(sum(A, 64) == 0 && sum(B, 64) == 64);
}

__device__ int Variable[4];

__device__ __noinline__ int storeToEnds(int *OneBased, int *End) {
  OneBased[1] = 1;
  End[-1] = 2;
  return OneBased[4] + End[-4];
}

__global__ void biasEach(int *Global, int *Out) {
  __shared__ int SharedA[4], SharedB[4];
  int LocalA[4], LocalB[4];
  Out[0] = storeToEnds(Global - 1, Global + 4);
  Out[1] = storeToEnds(Variable - 1, Variable + 4);
  Out[2] = storeToEnds(SharedA - 1, SharedA + 4);
  Out[3] = storeToEnds(SharedB - 1, SharedB + 4);
  Out[4] = storeToEnds(LocalA - 1, LocalA + 4);
  Out[5] = storeToEnds(LocalB - 1, LocalB + 4);
}

SCENARIO(throughCalls) {
  int *Out = zeros(6);
  biasEach<<<1, 1>>>(zeros(4), Out);
  EXPECT(sum(Out, 6) == 6 * 3);
}

__global__ void pingPong(int *From, int *To, int Steps) {
  for (int Step = 0; Step < Steps; ++Step) {
    // CHOSEN-POINTER: WRITE of size 4 at {{.*}} by thread (31,0,0)
    // CHOSEN-POINTER: is 0 bytes after the 124-byte region
    // CHOSEN-POINTER: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
    To[threadIdx.x] = From[0] + 1;
    __syncthreads();
    int *Written = To;
    To = From;
    From = Written;
  }
}

// The bounds follow a pointer that changes from one object to another.
SCENARIO(chosenPointer) {
  int *A = zeros(32 - Bug), *B = zeros(64);
  pingPong<<<1, 32>>>(A, B, 4);
  EXPECT(sum(A, 32) == 4 * 32);
}
