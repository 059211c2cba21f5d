// A report names the calls and the launch that led to the access.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t callers 2>&1 | FileCheck %s --check-prefix=CALLERS
// RUN: not %t recursion 2>&1 | FileCheck %s --check-prefix=RECURSION
// RUN: not %t firstLaunch 2>&1 | FileCheck %s --check-prefix=FIRST-LAUNCH
// RUN: not %t secondLaunch 2>&1 | FileCheck %s --check-prefix=SECOND-LAUNCH

#include "Scenario.h"

__device__ __forceinline__ void put(int *Out, int Index) {
  // CALLERS: #0 put(int*, int) {{.*}}.cu:[[@LINE+1]]:
  Out[Index] = 1;
}

__device__ __noinline__ void putPair(int *Out, int Index) {
  put(Out, Index);
  // CALLERS-NEXT: #1 putPair(int*, int) {{.*}}.cu:[[@LINE+1]]:3
  put(Out, Index + 1);
}

__device__ __forceinline__ void putPairs(int *Out, int Last) {
  putPair(Out, 0);
  // CALLERS-NEXT: #2 putPairs(int*, int) {{.*}}.cu:[[@LINE+1]]:3
  putPair(Out, Last);
}

__global__ void fill(int *Out, int Last) {
  // CALLERS-NEXT: #3 fill(int*, int) {{.*}}.cu:[[@LINE+1]]:3
  putPairs(Out, Last);
}

static void launchFill(int *Out, int Last) {
  // CALLERS: launched here:
  // CALLERS-NEXT: #0 launchFill(int*, int) {{.*}}.cu:[[@LINE+1]]{{$}}
  fill<<<1, 1>>>(Out, Last);
  CUDA(cudaGetLastError());
}

SCENARIO(callers) {
  int *Out = zeros(4);
  // CALLERS-NEXT: #1 callers(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  launchFill(Out, 2 + Bug);
  EXPECT(sum(Out, 4) == 4);
}

// Each call reads the array in its caller's frame.
__device__ __noinline__ int descend(const int *Parent, int Depth, int Index) {
  if (Depth == 0) {
    // RECURSION: #0 descend(int const*, int, int) {{.*}}.cu:[[@LINE+1]]:
    return Parent[Index];
  }
  int Mine[2] = {Depth, Parent[1] + 1};
  // RECURSION-NEXT: #1 descend(int const*, int, int) {{.*}}.cu:[[@LINE+1]]:
  return descend(Mine, Depth - 1, Index) + Mine[0];
}

__global__ void recurse(int *Out, int Depth, int Index) {
  *Out = descend(Out, Depth, Index);
}

// RECURSION: is 0 bytes after the 8-byte local variable 'Mine'
// RECURSION: SUMMARY: CudaSanitizer: local-buffer-overflow
SCENARIO(recursion) {
  int *Out = zeros(2);
  recurse<<<1, 1>>>(Out, 3, 1 + Bug);
  EXPECT(fetch(Out) == 3 + (1 + 2 + 3));
}

__global__ void mark(int *Out, int Index) { Out[Index] = 1; }

// Both launches are in flight together, and differ only in a scalar.
static void markTwice(int First, int Second) {
  int *Out = zeros(8);
  // FIRST-LAUNCH: mark<<<(1,1,1),(1,1,1)>>> launched here:
  // FIRST-LAUNCH-NEXT: #0 markTwice(int, int) {{.*}}.cu:[[@LINE+1]]{{$}}
  mark<<<1, 1>>>(Out, First);
  // SECOND-LAUNCH: mark<<<(1,1,1),(1,1,1)>>> launched here:
  // SECOND-LAUNCH-NEXT: #0 markTwice(int, int) {{.*}}.cu:[[@LINE+1]]{{$}}
  mark<<<1, 1>>>(Out, Second);
  EXPECT(sum(Out, 8) == 2);
}

SCENARIO(firstLaunch) { markTwice(7 + Bug, 0); }

SCENARIO(secondLaunch) { markTwice(0, 7 + Bug); }
