// The calls that add a node of each type, and get and set its parameters.

#include "runtime/cpu/api/Graph.h"

using namespace cudasan::cpu::api;

static void addNode(cudaGraphNode_t *Result, cudaGraph_t Handle,
                    const cudaGraphNode_t *After, size_t Count,
                    const OperationRef &Op) {
  require(Result);
  *Result = Graph::at(Handle).add(Op, After, Count).handle();
}

static void addChildNode(cudaGraphNode_t *Result, cudaGraph_t Handle,
                         const cudaGraphNode_t *After, size_t Count,
                         cudaGraph_t Child) {
  std::unique_ptr<Graph> Clone = Graph::at(Child).cloneAsChild();
  addNode(Result, Handle, After, Count, std::make_shared<Operation>());
  Node::at(*Result).Child = std::move(Clone);
}

static void setOperation(Node &N, OperationRef Op) {
  require(N.type() == Op->type() && N.type() != cudaGraphNodeTypeMemAlloc &&
          N.type() != cudaGraphNodeTypeMemFree);
  // A kernel node keeps its device and its attributes.
  if (const auto *New = dynamic_cast<const Launch *>(Op.get()))
    Op = std::make_shared<Launch>(N.as<Launch>().Target, New->Parameters,
                                  N.as<Launch>().IsCooperative);
  N.Op = std::move(Op);
}

static void updateChild(const Node &N, cudaGraph_t From) {
  require(updateGraph(deref(N.Child.get()), Graph::at(From)).result ==
          cudaGraphExecUpdateSuccess);
}

static OperationRef makeLaunch(const cudaKernelNodeParams &P) {
  return std::make_shared<Launch>(currentDevice(), P, /*IsCooperative=*/false);
}

template <class T, class Parameters>
static OperationRef makeOperation(const Parameters &P) {
  currentDevice();
  return std::make_shared<T>(P);
}

// Defines the calls that add a node, change it in its graph, and change it in
// an executable graph.
#define DEFINE_NODE(Add, Set, Op, ...)                                         \
  cudaError_t cudaGraphAdd##Add(cudaGraphNode_t *Result, cudaGraph_t G,        \
                                const cudaGraphNode_t *After, size_t Count,    \
                                __VA_ARGS__) {                                 \
    return call([&] { addNode(Result, G, After, Count, Op); });                \
  }                                                                            \
  cudaError_t cudaGraph##Set(cudaGraphNode_t N, __VA_ARGS__) {                 \
    return call([&] { setOperation(Node::at(N), Op); });                       \
  }                                                                            \
  cudaError_t cudaGraphExec##Set(cudaGraphExec_t Exec, cudaGraphNode_t N,      \
                                 __VA_ARGS__) {                                \
    return call([&] { setOperation(GraphExec::at(Exec).nodeFor(N), Op); });    \
  }

DEFINE_NODE(KernelNode, KernelNodeSetParams, makeLaunch(deref(P)),
            const cudaKernelNodeParams *P)
DEFINE_NODE(MemcpyNode, MemcpyNodeSetParams, makeOperation<Copy>(deref(P)),
            const cudaMemcpy3DParms *P)
DEFINE_NODE(MemcpyNode1D, MemcpyNodeSetParams1D,
            makeOperation<Copy>(linearCopy(To, From, Size, Kind)), void *To,
            const void *From, size_t Size, cudaMemcpyKind Kind)
DEFINE_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
            makeOperation<Copy>(copyToSymbol(Symbol, From, Size, Offset, Kind)),
            const void *Symbol, const void *From, size_t Size, size_t Offset,
            cudaMemcpyKind Kind)
DEFINE_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
            makeOperation<Copy>(copyFromSymbol(To, Symbol, Size, Offset, Kind)),
            void *To, const void *Symbol, size_t Size, size_t Offset,
            cudaMemcpyKind Kind)
DEFINE_NODE(MemsetNode, MemsetNodeSetParams, makeOperation<Fill>(deref(P)),
            const cudaMemsetParams *P)
DEFINE_NODE(HostNode, HostNodeSetParams, makeOperation<HostCall>(deref(P)),
            const cudaHostNodeParams *P)
DEFINE_NODE(EventRecordNode, EventRecordNodeSetEvent,
            makeOperation<EventRecord>(E), cudaEvent_t E)
DEFINE_NODE(EventWaitNode, EventWaitNodeSetEvent, makeOperation<EventWait>(E),
            cudaEvent_t E)

#undef DEFINE_NODE

#define DEFINE_GETTER(Name, Type, Kind, Member)                                \
  cudaError_t cudaGraph##Name(cudaGraphNode_t N, Type *Result) {               \
    return call([&] { deref(Result) = Node::at(N).as<Kind>().Member; });       \
  }

DEFINE_GETTER(KernelNodeGetParams, cudaKernelNodeParams, Launch, Parameters)
DEFINE_GETTER(MemcpyNodeGetParams, cudaMemcpy3DParms, Copy, Parameters)
DEFINE_GETTER(MemsetNodeGetParams, cudaMemsetParams, Fill, Parameters)
DEFINE_GETTER(HostNodeGetParams, cudaHostNodeParams, HostCall, Parameters)
DEFINE_GETTER(EventRecordNodeGetEvent, cudaEvent_t, EventRecord, Handle)
DEFINE_GETTER(EventWaitNodeGetEvent, cudaEvent_t, EventWait, Handle)
DEFINE_GETTER(MemAllocNodeGetParams, cudaMemAllocNodeParams, GraphAllocate,
              Parameters)

#undef DEFINE_GETTER

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *Result, cudaGraph_t G,
                                  const cudaGraphNode_t *After, size_t Count) {
  return call(
      [&] { addNode(Result, G, After, Count, std::make_shared<Operation>()); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *Result, cudaGraph_t G,
                                       const cudaGraphNode_t *After,
                                       size_t Count, cudaGraph_t Child) {
  return call([&] { addChildNode(Result, G, After, Count, Child); });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t N,
                                            cudaGraph_t *Result) {
  return call([&] { deref(Result) = deref(Node::at(N).Child.get()).handle(); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t Exec,
                                                 cudaGraphNode_t N,
                                                 cudaGraph_t Child) {
  return call([&] { updateChild(GraphExec::at(Exec).nodeFor(N), Child); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *Result, cudaGraph_t G,
                                     const cudaGraphNode_t *After, size_t Count,
                                     cudaMemAllocNodeParams *P) {
  return call([&] {
    addNode(Result, G, After, Count, makeOperation<GraphAllocate>(deref(P)));
    P->dptr = Node::at(*Result).as<GraphAllocate>().Parameters.dptr;
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *Result, cudaGraph_t G,
                                    const cudaGraphNode_t *After, size_t Count,
                                    void *Pointer) {
  return call(
      [&] { addNode(Result, G, After, Count, makeGraphFree(Pointer)); });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t N, void *Result) {
  return call([&] {
    deref(static_cast<void **>(Result)) =
        Node::at(N).as<OrderedFree>().Memory->pointer();
  });
}

// For any type but a child graph.
static OperationRef operationFor(const cudaGraphNodeParams &P) {
  switch (P.type) {
  case cudaGraphNodeTypeKernel:
    return makeLaunch({P.kernel.func, P.kernel.gridDim, P.kernel.blockDim,
                       P.kernel.sharedMemBytes, P.kernel.kernelParams,
                       P.kernel.extra});
  case cudaGraphNodeTypeMemcpy:
    return makeOperation<Copy>(P.memcpy.copyParams);
  case cudaGraphNodeTypeMemset:
    return makeOperation<Fill>(cudaMemsetParams{
        P.memset.dst, P.memset.pitch, P.memset.value, P.memset.elementSize,
        P.memset.width, P.memset.height});
  case cudaGraphNodeTypeHost:
    return makeOperation<HostCall>(
        cudaHostNodeParams{P.host.fn, P.host.userData});
  case cudaGraphNodeTypeEmpty:
    return std::make_shared<Operation>();
  case cudaGraphNodeTypeWaitEvent:
    return makeOperation<EventWait>(P.eventWait.event);
  case cudaGraphNodeTypeEventRecord:
    return makeOperation<EventRecord>(P.eventRecord.event);
  case cudaGraphNodeTypeMemAlloc:
    return makeOperation<GraphAllocate>(cudaMemAllocNodeParams{
        P.alloc.poolProps, P.alloc.accessDescs, P.alloc.accessDescCount,
        P.alloc.bytesize, nullptr});
  case cudaGraphNodeTypeMemFree:
    return makeGraphFree(P.free.dptr);
  default:
    require(unsigned(P.type) < cudaGraphNodeTypeCount);
    unsupported("conditional and external semaphore graph nodes");
  }
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *Result, cudaGraph_t G,
                             const cudaGraphNode_t *After,
                             const cudaGraphEdgeData *, size_t Count,
                             cudaGraphNodeParams *P) {
  return call([&] {
    if (deref(P).type == cudaGraphNodeTypeGraph) {
      if (P->graph.ownership != cudaGraphChildGraphOwnershipClone)
        unsupported("moving a graph into a child node");
      return addChildNode(Result, G, After, Count, P->graph.graph);
    }
    addNode(Result, G, After, Count, operationFor(*P));
    if (P->type == cudaGraphNodeTypeMemAlloc)
      P->alloc.dptr = Node::at(*Result).as<GraphAllocate>().Parameters.dptr;
  });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t Handle,
                                   cudaGraphNodeParams *P) {
  return call([&] {
    Node &N = Node::at(Handle);
    require(deref(P).type == N.type());
    if (N.Child)
      N.Child = Graph::at(P->graph.graph).cloneAsChild();
    else
      setOperation(N, operationFor(*P));
  });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t Exec,
                                       cudaGraphNode_t Handle,
                                       cudaGraphNodeParams *P) {
  return call([&] {
    Node &N = GraphExec::at(Exec).nodeFor(Handle);
    require(deref(P).type == N.type());
    if (N.Child)
      updateChild(N, P->graph.graph);
    else
      setOperation(N, operationFor(*P));
  });
}

cudaError_t
cudaGraphKernelNodeSetAttribute(cudaGraphNode_t Handle, cudaKernelNodeAttrID Id,
                                const cudaKernelNodeAttrValue *Value) {
  return call([&] {
    Node &N = Node::at(Handle);
    const auto &Old = N.as<Launch>();
    require(Value);
    if (Id == cudaLaunchAttributeCooperative)
      N.Op = std::make_shared<Launch>(Old.Target, Old.Parameters,
                                      Value->cooperative);
    else if (Id != cudaLaunchAttributeAccessPolicyWindow &&
             Id != cudaLaunchAttributePriority)
      unsupported("kernel node attribute " + std::to_string(Id));
  });
}
