// A report is printed once, where the options say, and ends the process, even
// if the program never asks how its kernel went.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: sh -c '%t everyThread; echo status $?' 2>&1 | FileCheck %s -DSTATUS=1
// RUN: sh -c '%t neverWaits; echo status $?' 2>&1 | FileCheck %s -DSTATUS=1
// RUN: sh -c '%t inDestructor; echo status $?' 2>&1 | FileCheck %s -DSTATUS=1
// RUN: env CUDASAN_OPTIONS=exitcode=42 \
// RUN:   sh -c '%t neverWaits; echo status $?' 2>&1 | FileCheck %s -DSTATUS=42
// RUN: env CUDASAN_OPTIONS=abort_on_error=1 \
// RUN:   sh -c 'ulimit -c 0; %t everyThread; echo status $?' 2>&1 \
// RUN:   | FileCheck %s -DSTATUS=134

// CHECK: ERROR: CudaSanitizer: global-buffer-overflow
// CHECK-NOT: ERROR
// CHECK: SUMMARY: CudaSanitizer: global-buffer-overflow
// CHECK-NOT: ERROR
// CHECK: status [[STATUS]]{{$}}

// RUN: rm -rf %t.logs && mkdir %t.logs && cd %t.logs \
// RUN:   && env CUDASAN_OPTIONS=log_path=log:exitcode=42 \
// RUN:   sh -c '%t everyThread; echo status $?; ls; cat log.*' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LOG

// LOG-NOT: ERROR
// LOG: status 42
// LOG-NEXT: log.[[#PID:]]
// LOG-NEXT: ==[[#PID]]==ERROR: CudaSanitizer: global-buffer-overflow
// LOG: SUMMARY: CudaSanitizer: global-buffer-overflow

// RUN: env CUDASAN_OPTIONS=malloc_context_size=0 not %t everyThread 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-STACKS

// NO-STACKS: launched here:
// NO-STACKS-NEXT: the kernel's arguments were:
// NO-STACKS-NEXT: elements, from cudaMalloc{{$}}
// NO-STACKS: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}} in fill(

#include "Scenario.h"

__global__ void fill(int *Out, int First) {
  Out[First + blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

SCENARIO(everyThread) {
  constexpr int Count = 256 * 256;
  int *Out = zeros(Count);
  fill<<<256, 256>>>(Out, Bug ? Count : 0);
  EXPECT(sum(Out, Count) == Count);
}

SCENARIO(neverWaits) { fill<<<1, 32>>>(zeros(32), Bug); }

// It is made after CUDA starts and before the first allocation, so it is
// destroyed after the sanitizer has waited for the other kernels.
struct LastLaunch {
  int *Out = nullptr;
  int First = 0;
  ~LastLaunch() { fill<<<1, 32>>>(Out, First); }
};

SCENARIO(inDestructor) {
  CUDA(cudaFree(nullptr));
  static LastLaunch Last;
  Last.Out = zeros(32);
  Last.First = Bug;
}
