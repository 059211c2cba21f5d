// Kernels in a graph are checked at each replay, and checking does not break
// stream capture.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t thirdReplay 2>&1 | FileCheck %s --check-prefix=THIRD-REPLAY
// RUN: not %t freedAfterCapture 2>&1 | FileCheck %s --check-prefix=FREED-AFTER-CAPTURE
// RUN: not %t addedNode 2>&1 | FileCheck %s --check-prefix=ADDED-NODE

#include "Scenario.h"

__global__ void append(int *Log, int *Size) {
  int Index = (*Size)++;
  // THIRD-REPLAY: element 2 of 2
  // THIRD-REPLAY: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+4]]:
  // FREED-AFTER-CAPTURE: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+3]]:
  // ADDED-NODE: element 2 of 2
  // ADDED-NODE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Log[Index] = 1;
}

static cudaGraph_t captureAppend(int *Log, int *Size) {
  cudaStream_t Stream;
  cudaGraph_t Graph;
  CUDA(cudaStreamCreate(&Stream));
  CUDA(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, Stream>>>(Log, Size);
  CUDA(cudaStreamEndCapture(Stream, &Graph));
  size_t Nodes;
  CUDA(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  EXPECT(Nodes == 1);
  return Graph;
}

static void replay(cudaGraph_t Graph, int Times) {
  cudaGraphExec_t Exec;
  CUDA(cudaGraphInstantiate(&Exec, Graph, 0));
  for (int I = 0; I < Times; ++I)
    CUDA(cudaGraphLaunch(Exec, nullptr));
}

SCENARIO(thirdReplay) {
  int *Log = zeros(2);
  replay(captureAppend(Log, zeros(1)), 2 + Bug);
  EXPECT(sum(Log, 2) == 2);
}

SCENARIO(freedAfterCapture) {
  int *Log = zeros(2), *Size = zeros(1);
  cudaGraph_t Graph = captureAppend(Log, Size);
  if (Bug)
    CUDA(cudaFree(Log));
  replay(Graph, 1);
  EXPECT(fetch(Size) == 1);
}

// The kernel never passes through a launch call.
SCENARIO(addedNode) {
  int *Log = zeros(2), *Size = zeros(1);
  void *Arguments[] = {&Log, &Size};
  cudaKernelNodeParams Params = {(void *)append, 1, 1, 0, Arguments, nullptr};
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  CUDA(cudaGraphCreate(&Graph, 0));
  CUDA(cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Params));
  replay(Graph, 2 + Bug);
  EXPECT(sum(Log, 2) == 2);
}
