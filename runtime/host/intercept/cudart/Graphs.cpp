// The hooks of calls that build, change and launch graphs.

#include "runtime/host/intercept/cudart/Allocations.h"
#include "runtime/host/intercept/cudart/Copies.h"
#include "runtime/host/intercept/cudart/Launches.h"
#include "runtime/host/support/Output.h"

using namespace cudasan;
using namespace cudasan::hook;

namespace {
// One call that adds or changes a node, with a function for each kind of node.
// Real gives CUDA the parameters.
struct NodeSetUp {
  const char *Name;
  const abi::CudaRuntime &Runtime;
  // Null if the node exists already.
  cudaGraph_t Graph;
  RealCall Real;
  // Null unless the node is changed in an executable graph.
  cudaGraphExec_t Exec = nullptr;
  cudaGraphNode_t Node = nullptr;

  template <class Parameters> cudaError_t kernel(const Parameters *P) const {
    if (!P)
      return Real();
    LaunchRequest L = {loadKernel(Runtime, P->func),
                       shapeOf(P->gridDim, P->blockDim), P->kernelParams};
    L.Exec = Exec;
    L.Node = Node;
    return launchKernel(L, Real);
  }

  CopyHook asCopy() const {
    return {Runtime, {Name, nullptr, /*Waits=*/false}, Real};
  }

  cudaError_t copy(const cudaMemcpy3DParms *P) const {
    return asCopy().perform(transferOf(P));
  }

  template <class Parameters> cudaError_t fill(const Parameters *P) const {
    return P ? asCopy().fill(
                   spanOfRows(P->dst, P->pitch,
                              multiplyAdd(P->width, P->elementSize, 0),
                              P->height),
                   P->value, P->elementSize)
             : Real();
  }

  template <class Parameters> cudaError_t allocate(Parameters *P) const {
    const size_t Size = P ? P->bytesize : 0;
    const std::optional<uint64_t> Footprint =
        footprintFor(Size, options().Redzone);
    if (Size == 0 || !Footprint || !Graph)
      return Real();
    P->bytesize = *Footprint;
    const cudaError_t Result = Real();
    P->bytesize = Size;
    return then(Result, [&] {
      sanitizer().Memory.addInGraph(
          describeAllocation(P->dptr, Size, *Footprint, MemoryKind::Pool, Name),
          Graph);
    });
  }

  cudaError_t release(void *Pointer) const {
    return then(Real(), [&] {
      sanitizer().Memory.deallocateInGraph(addressOf(Pointer));
    });
  }

  cudaError_t any(cudaGraphNodeParams *P) const {
    switch (P ? P->type : cudaGraphNodeTypeEmpty) {
    case cudaGraphNodeTypeKernel:
      return kernel(&P->kernel);
    case cudaGraphNodeTypeMemcpy:
      return copy(&P->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return fill(&P->memset);
    case cudaGraphNodeTypeMemAlloc:
      return allocate(&P->alloc);
    case cudaGraphNodeTypeMemFree:
      return release(P->free.dptr);
    default:
      return Real();
    }
  }
};
} // namespace

#define ADDS_NODE(Name, Kind, Type)                                            \
  HOOK(Name, cudaGraphNode_t *Node, cudaGraph_t Graph,                         \
       const cudaGraphNode_t *After, size_t Count, Type P) {                   \
    return NodeSetUp{#Name, *C.Runtime, Graph,                                 \
                     [&] { return C.Real(Node, Graph, After, Count, P); }}     \
        .Kind(P);                                                              \
  }
#define SETS_NODE(Noun, Kind, Type)                                            \
  HOOK(cudaGraph##Noun##SetParams, cudaGraphNode_t Node, Type P) {             \
    return NodeSetUp{__func__, *C.Runtime, nullptr,                            \
                     [&] { return C.Real(Node, P); }}                          \
        .Kind(P);                                                              \
  }                                                                            \
  HOOK(cudaGraphExec##Noun##SetParams, cudaGraphExec_t Exec,                   \
       cudaGraphNode_t Node, Type P) {                                         \
    return NodeSetUp{__func__, *C.Runtime,                                     \
                     nullptr,  [&] { return C.Real(Exec, Node, P); },                                        \
                     Exec,     Node}                                           \
        .Kind(P);                                                              \
  }

ADDS_NODE(cudaGraphAddKernelNode, kernel, const cudaKernelNodeParams *)
ADDS_NODE(cudaGraphAddMemcpyNode, copy, const cudaMemcpy3DParms *)
ADDS_NODE(cudaGraphAddMemsetNode, fill, const cudaMemsetParams *)
ADDS_NODE(cudaGraphAddMemAllocNode, allocate, cudaMemAllocNodeParams *)
ADDS_NODE(cudaGraphAddMemFreeNode, release, void *)
SETS_NODE(KernelNode, kernel, const cudaKernelNodeParams *)
SETS_NODE(MemcpyNode, copy, const cudaMemcpy3DParms *)
SETS_NODE(MemsetNode, fill, const cudaMemsetParams *)
SETS_NODE(Node, any, cudaGraphNodeParams *)

#undef SETS_NODE
#undef ADDS_NODE

HOOK(cudaGraphAddNode, cudaGraphNode_t *Node, cudaGraph_t Graph,
     const cudaGraphNode_t *After, const cudaGraphEdgeData *Edges, size_t Count,
     cudaGraphNodeParams *P) {
  return NodeSetUp{__func__, *C.Runtime, Graph,
                   [&] { return C.Real(Node, Graph, After, Edges, Count, P); }}
      .any(P);
}

// Defines the three calls that give a node a copy in one form.
#define LIST(...) __VA_ARGS__
#define COPY_NODE_CALL(Name, Leading, Parameters, Arguments, ...)              \
  HOOK(Name, LIST Leading, LIST Parameters, cudaMemcpyKind K) {                \
    const auto Real = [&] { return C.Real(LIST Arguments, K); };               \
    const CopyCall Call = {__func__, nullptr, /*Waits=*/false};                \
    return CopyHook{*C.Runtime, Call, Real}.__VA_ARGS__;                       \
  }
#define COPY_NODE(Form, Parameters, Arguments, ...)                            \
  COPY_NODE_CALL(cudaGraphAddMemcpyNode##Form,                                 \
                 (cudaGraphNode_t * Node, cudaGraph_t Graph,                   \
                  const cudaGraphNode_t *After, size_t Count),                 \
                 Parameters, (Node, Graph, After, Count, LIST Arguments),      \
                 __VA_ARGS__)                                                  \
  COPY_NODE_CALL(cudaGraphMemcpyNodeSetParams##Form, (cudaGraphNode_t Node),   \
                 Parameters, (Node, LIST Arguments), __VA_ARGS__)              \
  COPY_NODE_CALL(cudaGraphExecMemcpyNodeSetParams##Form,                       \
                 (cudaGraphExec_t Exec, cudaGraphNode_t Node), Parameters,     \
                 (Exec, Node, LIST Arguments), __VA_ARGS__)

// clang-format off
COPY_NODE(1D, (void *To, const void *From, size_t N), (To, From, N), between({To, N}, {From, N}))
COPY_NODE(ToSymbol, (const void *V, const void *From, size_t N, size_t At), (V, From, N, At), toSymbol(V, At, {From, N}))
COPY_NODE(FromSymbol, (void *To, const void *V, size_t N, size_t At), (To, V, N, At), fromSymbol({To, N}, V, At))
// clang-format on

#undef COPY_NODE
#undef COPY_NODE_CALL
#undef LIST

HOOK(cudaGraphMemAllocNodeGetParams, cudaGraphNode_t Node,
     cudaMemAllocNodeParams *P) {
  return then(C.Real(Node, P), [P] {
    if (const std::optional<uint64_t> Size =
            sanitizer().StreamOrdered.sizeInGraph(addressOf(P->dptr),
                                                  P->bytesize))
      P->bytesize = *Size;
  });
}

HOOK(cudaGraphLaunch, cudaGraphExec_t Exec, cudaStream_t S) {
  return sanitizer().Kernels.launchGraph(Exec, resolve(S), [&] {
    startWatching();
    return C.Real(Exec, S);
  });
}
