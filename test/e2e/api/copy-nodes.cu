// A graph's copy is checked by every call that adds or changes one.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t setLinear 2>&1 | FileCheck %s -DCALL=cudaGraphMemcpyNodeSetParams1D
// RUN: not %t setLinearInExec 2>&1 | FileCheck %s -DCALL=cudaGraphExecMemcpyNodeSetParams1D
// RUN: not %t addFromSymbol 2>&1 | FileCheck %s -DCALL=cudaGraphAddMemcpyNodeFromSymbol
// RUN: not %t setFromSymbol 2>&1 | FileCheck %s -DCALL=cudaGraphMemcpyNodeSetParamsFromSymbol
// RUN: not %t setFromSymbolInExec 2>&1 | FileCheck %s -DCALL=cudaGraphExecMemcpyNodeSetParamsFromSymbol
// RUN: not %t addToSymbol 2>&1 | FileCheck %s -DCALL=cudaGraphAddMemcpyNodeToSymbol
// RUN: not %t setToSymbol 2>&1 | FileCheck %s -DCALL=cudaGraphMemcpyNodeSetParamsToSymbol
// RUN: not %t setToSymbolInExec 2>&1 | FileCheck %s -DCALL=cudaGraphExecMemcpyNodeSetParamsToSymbol

// CHECK: ERROR: CudaSanitizer: api-out-of-bounds
// CHECK: of size 65 {{.*}}[[CALL]]{{$}}
// CHECK: the 64-byte

#include "Scenario.h"

constexpr auto Any = cudaMemcpyDeviceToDevice;

__device__ char Variable[256];

__global__ void increment(int *Array) { ++Array[threadIdx.x]; }

namespace {
// A graph with one copy, which runs when the scenario ends.
struct OneCopy {
  OneCopy() {
    CUDA(cudaGraphCreate(&Graph, 0));
    CUDA(cudaGraphAddMemcpyNode1D(&Node, Graph, nullptr, 0, Small, Large, 4,
                                  Any));
    CUDA(cudaGraphInstantiate(&Exec, Graph, 0));
  }
  OneCopy(const OneCopy &) = delete;
  ~OneCopy() {
    CUDA(cudaGraphLaunch(Exec, nullptr));
    increment<<<1, 16>>>(Small);
    EXPECT(sum(Small, 16) == 16);
  }

  int *Small = zeros(16), *Large = zeros(64);
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Node = nullptr;
  cudaGraphExec_t Exec = nullptr;
};
} // namespace

SCENARIO(setLinear) {
  OneCopy G;
  CUDA(cudaGraphMemcpyNodeSetParams1D(G.Node, G.Small, G.Large, 64 + Bug, Any));
}

SCENARIO(setLinearInExec) {
  OneCopy G;
  CUDA(cudaGraphExecMemcpyNodeSetParams1D(G.Exec, G.Node, G.Large, G.Small,
                                          64 + Bug, Any));
}

SCENARIO(addFromSymbol) {
  OneCopy G;
  CUDA(cudaGraphAddMemcpyNodeFromSymbol(&G.Node, G.Graph, nullptr, 0, G.Small,
                                        Variable, 64 + Bug, 0, Any));
}

SCENARIO(setFromSymbol) {
  OneCopy G;
  CUDA(cudaGraphMemcpyNodeSetParamsFromSymbol(G.Node, G.Small, Variable,
                                              64 + Bug, 0, Any));
}

SCENARIO(setFromSymbolInExec) {
  OneCopy G;
  CUDA(cudaGraphExecMemcpyNodeSetParamsFromSymbol(G.Exec, G.Node, G.Small,
                                                  Variable, 64 + Bug, 0, Any));
}

SCENARIO(addToSymbol) {
  OneCopy G;
  CUDA(cudaGraphAddMemcpyNodeToSymbol(&G.Node, G.Graph, nullptr, 0, Variable,
                                      G.Small, 64 + Bug, 0, Any));
}

SCENARIO(setToSymbol) {
  OneCopy G;
  CUDA(cudaGraphMemcpyNodeSetParamsToSymbol(G.Node, Variable, G.Small, 64 + Bug,
                                            0, Any));
}

SCENARIO(setToSymbolInExec) {
  OneCopy G;
  CUDA(cudaGraphExecMemcpyNodeSetParamsToSymbol(G.Exec, G.Node, Variable,
                                                G.Small, 64 + Bug, 0, Any));
}

SCENARIO(allocationKeepsItsSize) {
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  cudaMemAllocNodeParams Given = {}, Read = {};
  Given.poolProps.allocType = cudaMemAllocationTypePinned;
  Given.poolProps.location = {cudaMemLocationTypeDevice, 0};
  Given.bytesize = 100;
  CUDA(cudaGraphCreate(&Graph, 0));
  CUDA(cudaGraphAddMemAllocNode(&Node, Graph, nullptr, 0, &Given));
  CUDA(cudaGraphMemAllocNodeGetParams(Node, &Read));
  EXPECT(Read.dptr == Given.dptr && Read.bytesize == 100);
}
