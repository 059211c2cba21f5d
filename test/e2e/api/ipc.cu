// Memory from another process has the bounds that its owner asked for.
// REQUIRES: gpu-device
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW

#include "Scenario.h"
#include <sys/wait.h>
#include <unistd.h>

// OVERFLOW: element 32 of 32
// OVERFLOW-NEXT: allocated by cudaIpcOpenMemHandle here:
__global__ void fill(int *Out) {
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

SCENARIO(overflow) {
  int Pipe[2];
  cudaIpcMemHandle_t Handle;
  EXPECT(pipe(Pipe) == 0);
  if (fork() == 0) {
    EXPECT(read(Pipe[0], &Handle, sizeof Handle) == sizeof Handle);
    void *Shared;
    CUDA(cudaIpcOpenMemHandle(&Shared, Handle, cudaIpcMemLazyEnablePeerAccess));
    fill<<<1, 32 + Bug>>>((int *)Shared);
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaIpcCloseMemHandle(Shared));
    _exit(0);
  }
  int *Out = zeros(32), Status;
  fill<<<1, 1>>>(Out);
  CUDA(cudaIpcGetMemHandle(&Handle, Out));
  EXPECT(write(Pipe[1], &Handle, sizeof Handle) == sizeof Handle);
  EXPECT(wait(&Status) > 0 && Status == 0);
  EXPECT(sum(Out, 32) == 32);
}
