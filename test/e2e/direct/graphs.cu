// A captured launch is direct from its second replay, for as long as its memory
// stays as it is.
// RUN: %compile -O2 -fcudasan-direct-launch %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: env CUDASAN_OPTIONS=verbosity=1 %t counted 2>&1 | FileCheck %s --check-prefix=COUNTED
// RUN: not %t freedLater 2>&1 | FileCheck %s --check-prefix=FREED-LATER
// RUN: not %t dividedLater 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t changedNode 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t updated 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t destroyedNode 2>&1 | FileCheck %s --check-prefix=FREED-LATER
// RUN: env CUDASAN_OPTIONS=verbosity=1 %t capturedBlock 2>&1 | FileCheck %s --check-prefix=COUNTED

#include "Scenario.h"

#include <cudasan/cudasan.h>

__global__ void increment(int *Array, int Count) {
  // FREED-LATER: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+3]]:
  // OVERFLOW: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
  if (const int I = threadIdx.x; I < Count)
    ++Array[I];
}

static cudaGraph_t capture(int *Array, int Count) {
  cudaStream_t Stream;
  cudaGraph_t Graph;
  CUDA(cudaStreamCreate(&Stream));
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  increment<<<1, 64, 0, Stream>>>(Array, Count);
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  return Graph;
}

static cudaGraphExec_t replayThrice(cudaGraph_t Graph) {
  cudaGraphExec_t Exec;
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  for (int Replay = 0; Replay < 3; ++Replay)
    CUDA(cudaGraphLaunch(Exec, nullptr));
  return Exec;
}

static cudaGraphNode_t onlyNode(cudaGraph_t Graph) {
  cudaGraphNode_t Node;
  size_t Count = 1;
  CUDA(cudaGraphGetNodes(Graph, &Node, &Count));
  return Node;
}

// COUNTED: 3 checked launches
// COUNTED: 2 of the launches were direct
SCENARIO(counted) {
  int *Array = zeros(32);
  cudaGraph_t Graph = capture(Array, 32);
  cudaGraphExec_t Exec = replayThrice(Graph);
  cudaKernelNodeParams Seen;
  CUDA(cudaGraphKernelNodeGetParams(onlyNode(Graph), &Seen));
  EXPECT(Seen.func == reinterpret_cast<void *>(increment));
  EXPECT(sum(Array, 32) == 3 * 32);
  CUDA(cudaGraphExecDestroy(Exec));
  CUDA(cudaGraphDestroy(Graph));
}

SCENARIO(freedLater) {
  int *Array = zeros(32);
  cudaGraph_t Graph = capture(Array, 32);
  cudaGraphExec_t Exec = replayThrice(Graph);
  CUDA(cudaGraphDestroy(Graph));
  if (Bug)
    CUDA(cudaFree(Array));
  CUDA(cudaGraphLaunch(Exec, nullptr));
  EXPECT(sum(Array, 32) == 4 * 32);
  CUDA(cudaGraphExecDestroy(Exec));
}

SCENARIO(dividedLater) {
  int *Array = zeros(64);
  cudaGraphExec_t Exec = replayThrice(capture(Array, 32));
  CUDA(cudaDeviceSynchronize());
  cudasan_pool_allocate(Array, (32 - Bug) * sizeof(int), "block");
  CUDA(cudaGraphLaunch(Exec, nullptr));
  EXPECT(sum(Array, 32) == 4 * 32);
}

// The old array's end must not bring the old launch back.
SCENARIO(changedNode) {
  int *Old = zeros(32), *New = zeros(16), Count = 16 + Bug;
  cudaGraph_t Graph = capture(Old, 32);
  cudaGraphExec_t Exec = replayThrice(Graph);
  void *Arguments[] = {static_cast<void *>(&New), &Count};
  const cudaKernelNodeParams Launch = {
      reinterpret_cast<void *>(increment), 1, 64, 0, Arguments, nullptr};
  CUDA(cudaGraphExecKernelNodeSetParams(Exec, onlyNode(Graph), &Launch));
  CUDA(cudaFree(Old));
  CUDA(cudaGraphLaunch(Exec, nullptr));
  EXPECT(sum(New, 16) == 16);
}

SCENARIO(updated) {
  int *Old = zeros(32), *New = zeros(16);
  cudaGraphExec_t Exec = replayThrice(capture(Old, 32));
  cudaGraphExecUpdateResultInfo Info;
  CUDA(cudaGraphExecUpdate(Exec, capture(New, 16 + Bug), &Info));
  CUDA(cudaFree(Old));
  CUDA(cudaGraphLaunch(Exec, nullptr));
  EXPECT(sum(New, 16) == 16);
}

SCENARIO(destroyedNode) {
  int *Array = zeros(32);
  cudaGraph_t Graph = capture(Array, 32);
  cudaGraphExec_t Exec = replayThrice(Graph);
  CUDA(cudaGraphDestroyNode(onlyNode(Graph)));
  if (Bug)
    CUDA(cudaFree(Array));
  CUDA(cudaGraphLaunch(Exec, nullptr));
  EXPECT(sum(Array, 32) == 4 * 32);
}

// The graph keeps a block that the pool has taken back.
SCENARIO(capturedBlock) {
  int *Array = zeros(64);
  cudasan_pool_allocate(Array, 32 * sizeof(int), "scratch");
  cudaGraph_t Graph = capture(Array, 32);
  cudasan_pool_free(Array);
  replayThrice(Graph);
  EXPECT(sum(Array, 32) == 3 * 32);
}
