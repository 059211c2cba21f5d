// Every way to launch a kernel gives it the bounds of the moment.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t cooperative 2>&1 | FileCheck %s --check-prefix=COOPERATIVE
// RUN: not %t extended 2>&1 | FileCheck %s --check-prefix=EXTENDED
// RUN: not %t updatedNode 2>&1 | FileCheck %s --check-prefix=UPDATED-NODE
// RUN: not %t updatedGraph 2>&1 | FileCheck %s --check-prefix=UPDATED-GRAPH

#include "Scenario.h"

__global__ void fill(int *Out) {
  // COOPERATIVE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+4]]:
  // EXTENDED: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+3]]:
  // UPDATED-NODE: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+2]]:
  // UPDATED-GRAPH: SUMMARY: CudaSanitizer: global-buffer-overflow {{.*}}.cu:[[@LINE+1]]:
  Out[threadIdx.x] = 1;
}

SCENARIO(cooperative) {
  int *Out = zeros(32);
  void *Arguments[] = {&Out};
  CUDA(cudaLaunchCooperativeKernel(fill, 1, 32 + Bug, Arguments));
  EXPECT(sum(Out, 32) == 32);
}

// As with nvcc, nothing runs.
SCENARIO(unconfigured) {
  void (*volatile Call)(int *) = fill;
  int *Out = zeros(32);
  Call(Out);
  EXPECT(cudaGetLastError() == cudaErrorMissingConfiguration);
  EXPECT(sum(Out, 32) == 0);
}

SCENARIO(extended) {
  int *Out = zeros(32);
  cudaLaunchConfig_t Config = {1, 32U + Bug, 0, nullptr, nullptr, 0};
  CUDA(cudaLaunchKernelEx(&Config, fill, Out));
  EXPECT(sum(Out, 32) == 32);
}

namespace {
struct FillGraph {
  explicit FillGraph(int Count) : Out(zeros(Count)) {
    CUDA(cudaGraphCreate(&Graph, 0));
    CUDA(cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Params));
    CUDA(cudaGraphInstantiate(&Exec, Graph, 0));
  }

  int *Out;
  void *Arguments[1] = {&Out};
  cudaKernelNodeParams Params = {(void *)fill, 1, 32, 0, Arguments, nullptr};
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Node = nullptr;
  cudaGraphExec_t Exec = nullptr;
};
} // namespace

SCENARIO(updatedNode) {
  FillGraph Old(32), New(32 - Bug);
  CUDA(cudaGraphLaunch(Old.Exec, nullptr));
  CUDA(cudaGraphExecKernelNodeSetParams(Old.Exec, Old.Node, &New.Params));
  CUDA(cudaFree(Old.Out));
  CUDA(cudaGraphLaunch(Old.Exec, nullptr));
  EXPECT(sum(New.Out, 32) == 32);
}

SCENARIO(updatedGraph) {
  FillGraph Old(32), New(32 - Bug);
  cudaGraphExecUpdateResultInfo Result;
  CUDA(cudaGraphExecUpdate(Old.Exec, New.Graph, &Result));
  CUDA(cudaFree(Old.Out));
  CUDA(cudaGraphLaunch(Old.Exec, nullptr));
  EXPECT(sum(New.Out, 32) == 32);
}
