// Finds the registers per thread of the kernels behind a launch. A captured
// graph names the kernels even when a library such as CUB keeps them private.

#ifndef CUDASAN_BENCHMARKS_HARNESS_REGISTERS_H
#define CUDASAN_BENCHMARKS_HARNESS_REGISTERS_H

#include "Measure.h"
#include "Status.h"

#include <algorithm>
#include <cuda.h>
#include <string>
#include <vector>

#define CALL_DRIVER(Name, ...)                                                 \
  bench::callDriver<decltype(Name)>(#Name, __VA_ARGS__)

namespace bench {

/// Finds the function at run time, so a program links where there is no driver.
template <typename Signature, typename... Arguments>
void callDriver(const char *Name, Arguments... Values) {
  void *Address = nullptr;
  CHECK_CUDA(cudaGetDriverEntryPointByVersion(Name, &Address, CUDA_VERSION,
                                              cudaEnableLegacyStream));
  if (!Address)
    fail(std::string("the driver has no ") + Name);
  if (CUresult Status = reinterpret_cast<Signature *>(Address)(Values...))
    fail(std::string(Name) + ": driver error " + std::to_string(Status));
}

/// Asks the driver, which knows the kernel however it was loaded or launched.
inline int registersOf(cudaGraphNode_t KernelNode) {
  CUDA_KERNEL_NODE_PARAMS Params{};
  CALL_DRIVER(cuGraphKernelNodeGetParams, KernelNode, &Params);
  if (!Params.func)
    CALL_DRIVER(cuKernelGetFunction, &Params.func, Params.kern);
  int Registers = 0;
  CALL_DRIVER(cuFuncGetAttribute, &Registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
              Params.func);
  return Registers;
}

/// Returns the most registers per thread of any kernel that \p Launch queues.
inline int countRegisters(const Launcher &Launch, cudaStream_t Stream) {
  cudaGraph_t Graph = capture(Launch, Stream);
  size_t NodeCount = 0;
  CHECK_CUDA(cudaGraphGetNodes(Graph, nullptr, &NodeCount));
  std::vector<cudaGraphNode_t> Nodes(NodeCount);
  CHECK_CUDA(cudaGraphGetNodes(Graph, Nodes.data(), &NodeCount));

  int Registers = 0;
  for (cudaGraphNode_t Node : Nodes) {
    cudaGraphNodeType Type = cudaGraphNodeTypeEmpty;
    CHECK_CUDA(cudaGraphNodeGetType(Node, &Type));
    if (Type == cudaGraphNodeTypeKernel)
      Registers = std::max(Registers, registersOf(Node));
  }
  CHECK_CUDA(cudaGraphDestroy(Graph));
  return Registers;
}

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_REGISTERS_H
