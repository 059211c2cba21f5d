// A kernel that uses freed memory is reported with where it was freed and
// allocated.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t afterReuse 2>&1 | FileCheck %s --check-prefix=AFTER-REUSE
// RUN: not %t storedPointer 2>&1 | FileCheck %s --check-prefix=STORED-POINTER
// RUN: not %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=1 %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=1 not %t released 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RELEASED

#include "Scenario.h"

__global__ void mark(int *Out) {
  // AFTER-REUSE: ERROR: CudaSanitizer: use-after-free
  // AFTER-REUSE-NEXT: WRITE of size 4
  // AFTER-REUSE-NEXT: #0 mark(int*) {{.*}}.cu:[[@LINE+1]]:
  Out[3] = 1;
}

static void release(int *Array) {
  // AFTER-REUSE: is 12 bytes inside the 128-byte region
  // AFTER-REUSE-NEXT: freed by cudaFree here:
  // AFTER-REUSE-NEXT: #0 release(int*) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaFree(Array));
}

// Without a quarantine, the second allocation would get the first one's address.
SCENARIO(afterReuse) {
  void *Old;
  // AFTER-REUSE: allocated by cudaMalloc here:
  // AFTER-REUSE-NEXT: #0 afterReuse(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  CUDA(cudaMalloc(&Old, 128));
  release((int *)Old);
  int *New = zeros(32);
  mark<<<1, 1>>>(Bug ? (int *)Old : New);
  EXPECT(sum(New, 32) == 1);
}

__global__ void readRow(int *const *Rows, int *Out) {
  // STORED-POINTER: READ of size 4
  // STORED-POINTER: is 20 bytes inside the 32-byte region
  // STORED-POINTER: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
  *Out = Rows[0][5];
}

SCENARIO(storedPointer) {
  int *Row = iota(8), *Out = zeros(1), **Rows;
  CUDA(cudaMalloc(&Rows, sizeof(int *)));
  CUDA(cudaMemcpy(Rows, &Row, sizeof(int *), cudaMemcpyHostToDevice));
  if (Bug)
    release(Row);
  readRow<<<1, 1>>>(Rows, Out);
  EXPECT(fetch(Out) == 5);
}

// PINNED: ERROR: CudaSanitizer: use-after-free
// PINNED: freed by cudaFreeHost here:
SCENARIO(pinned) {
  int *Array;
  CUDA(cudaMallocHost(&Array, 128));
  if (Bug)
    CUDA(cudaFreeHost(Array));
  mark<<<1, 1>>>(Array);
  EXPECT(fetch(Array + 3) == 1);
}

// The buffer is too large for the quarantine, so it goes back to the driver.
// RELEASED: ERROR: CudaSanitizer: use-after-free
// RELEASED: is 12 bytes inside the 8388608-byte region
// RELEASED-NEXT: freed by cudaFree here:
SCENARIO(released) {
  constexpr int Count = 2 << 20;
  int *Array = zeros(Count);
  mark<<<1, 1>>>(Array);
  release(Array);
  if (!Bug)
    Array = zeros(Count);
  mark<<<1, 1>>>(Array);
  EXPECT(sum(Array, Count) == 1);
}

__global__ void countSlowly(volatile int *Counter) {
  for (int I = 0; I < 20000; ++I)
    *Counter = *Counter + 1;
}

__global__ void copy(int *To, const int *From) { *To = *From; }

// cudaFree waits for the kernels before it, so they may still use the memory.
SCENARIO(freeWhileRunning) {
  int *Counter = zeros(1), *Out = zeros(1);
  countSlowly<<<1, 1>>>(Counter);
  copy<<<1, 1>>>(Out, Counter);
  release(Counter);
  EXPECT(fetch(Out) == 20000);
}
