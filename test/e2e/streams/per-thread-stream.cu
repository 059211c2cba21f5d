// The calls that per-thread default streams rename are intercepted, and still
// go to the thread's stream.
// RUN: %compile %level -Xclang -fgpu-default-stream=per-thread \
// RUN:   -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t launch 2>&1 | FileCheck %s --check-prefix=LAUNCH
// RUN: not %t setBytes 2>&1 | FileCheck %s --check-prefix=SET-BYTES

#include "Scenario.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }

SCENARIO(launch) {
  int *Out = zeros(32);
  // LAUNCH: ERROR: CudaSanitizer: global-buffer-overflow
  // LAUNCH: launched here:
  // LAUNCH-NEXT: #0 launch(bool) {{.*}}.cu:[[@LINE+1]]{{$}}
  fill<<<1, 32 + Bug>>>(Out);
  CUDA(cudaStreamSynchronize(nullptr));
  EXPECT(sum(Out, 32) == 32);
}

SCENARIO(setBytes) {
  int *Out = iota(8);
  // SET-BYTES: SUMMARY: CudaSanitizer: api-out-of-bounds {{.*}}.cu:[[@LINE+1]] in
  CUDA(cudaMemset(Out, 0, 32 + Bug));
  EXPECT(sum(Out, 8) == 0);
}

// Work that strayed to the legacy stream would be missing from the capture.
SCENARIO(staysOnTheStream) {
  int *Out = zeros(32);
  cudaGraph_t Graph;
  size_t Nodes;
  CUDA(
      cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  CUDA(cudaMemsetAsync(Out, 0, 32 * sizeof(int)));
  fill<<<1, 32>>>(Out);
  CUDA(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  CUDA(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  EXPECT(Nodes == 2);
}
