#include "runtime/host/backend/GpuNodes.h"

using namespace cudasan;

static bool describeEdges(const Driver &D, GraphNode &N) {
  size_t Count = 0;
  if (D.cuGraphNodeGetDependencies(N.Handle, nullptr, nullptr, &Count) !=
      CUDA_SUCCESS)
    return false;
  N.After.resize(Count);
  std::vector<CUgraphEdgeData> Edges(Count);
  if (Count &&
      D.cuGraphNodeGetDependencies(N.Handle, N.After.data(), Edges.data(),
                                   &Count) != CUDA_SUCCESS)
    return false;
  // With several edges, another path may order the two kernels in full.
  if (Count == 1 && Edges[0].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC)
    N.StartsBefore = N.After[0];
  return true;
}

static bool describeKernelNode(const Driver &D, Backend &Cuda, GraphNode &N) {
  CUDA_KERNEL_NODE_PARAMS P = {};
  if (D.cuGraphKernelNodeGetParams(N.Handle, &P) != CUDA_SUCCESS)
    return false;
  N.What = GraphNode::Kernel;
  N.Launch.Kernel =
      Cuda.resolveKernel(P.func ? static_cast<void *>(P.func) : P.kern);
  N.Launch = Cuda.describeReplaceableNode(N.Handle).value_or(N.Launch);
  return true;
}

static GraphNode::Side sideOfCopy(CUmemorytype Type, const void *Host,
                                  CUdeviceptr OnDevice, size_t Pitch,
                                  size_t Height, cudaPos At) {
  if (Type == CU_MEMORYTYPE_ARRAY)
    return {};
  const uint64_t Begin =
      Type == CU_MEMORYTYPE_HOST ? reinterpret_cast<uint64_t>(Host) : OnDevice;
  return {Begin + (At.z * Height + At.y) * Pitch + At.x, Pitch, Height * Pitch};
}

static bool describeCopyNode(const Driver &D, GraphNode &N) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
  CUDA_MEMCPY3D P = {};
  if (D.cuGraphMemcpyNodeGetParams(N.Handle, &P) != CUDA_SUCCESS)
    return false;
  N.What = GraphNode::Copy;
  N.To = sideOfCopy(P.dstMemoryType, P.dstHost, P.dstDevice, P.dstPitch,
                    P.dstHeight, {P.dstXInBytes, P.dstY, P.dstZ});
  N.From = sideOfCopy(P.srcMemoryType, P.srcHost, P.srcDevice, P.srcPitch,
                      P.srcHeight, {P.srcXInBytes, P.srcY, P.srcZ});
  N.Size = {P.WidthInBytes, P.Height, P.Depth};
  return true;
}

static bool describeFillNode(const Driver &D, GraphNode &N) {
  CUDA_MEMSET_NODE_PARAMS P = {};
  if (D.cuGraphMemsetNodeGetParams(N.Handle, &P) != CUDA_SUCCESS)
    return false;
  N.What = GraphNode::Copy;
  N.To = {P.dst, P.pitch, 0};
  N.Size = {P.width * P.elementSize, P.height, 1};
  return true;
}

// Returns false if the node is opaque.
static bool describeWork(const Driver &D, Backend &Cuda, GraphNode &N) {
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_HOST;
  D.cuGraphNodeGetType(N.Handle, &Type);
  switch (Type) {
  case CU_GRAPH_NODE_TYPE_KERNEL:
    return Cuda.isOwnNode(N.Handle) || describeKernelNode(D, Cuda, N);
  case CU_GRAPH_NODE_TYPE_MEMCPY:
    return describeCopyNode(D, N);
  case CU_GRAPH_NODE_TYPE_MEMSET:
    return describeFillNode(D, N);
  case CU_GRAPH_NODE_TYPE_GRAPH:
    return D.cuGraphChildGraphNodeGetGraph(N.Handle, &N.Child) == CUDA_SUCCESS;
  case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
  case CU_GRAPH_NODE_TYPE_EVENT_RECORD: {
    const bool Waits = Type == CU_GRAPH_NODE_TYPE_WAIT_EVENT;
    CUevent Event = nullptr;
    (Waits ? D.cuGraphEventWaitNodeGetEvent
           : D.cuGraphEventRecordNodeGetEvent)(N.Handle, &Event);
    N.What = Waits ? GraphNode::Wait : GraphNode::Record;
    N.Event = Event;
    return Event;
  }
  default:
    return Type == CU_GRAPH_NODE_TYPE_EMPTY ||
           Type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
           Type == CU_GRAPH_NODE_TYPE_MEM_FREE;
  }
}

std::optional<std::vector<CUgraphNode>> cudasan::listHandles(const Driver &D,
                                                             CUgraph Graph) {
  size_t Count = 0;
  if (D.cuGraphGetNodes(Graph, nullptr, &Count) != CUDA_SUCCESS)
    return std::nullopt;
  std::vector<CUgraphNode> Handles(Count);
  if (Count && D.cuGraphGetNodes(Graph, Handles.data(), &Count) != CUDA_SUCCESS)
    return std::nullopt;
  return Handles;
}

std::vector<GraphNode> cudasan::listGpuNodes(const Driver &D, Backend &Cuda,
                                             cudaGraph_t Graph) {
  const std::optional<std::vector<CUgraphNode>> Handles = listHandles(D, Graph);
  if (!Handles)
    return Cuda.Backend::listNodes(Graph);
  std::vector<GraphNode> Nodes;
  for (CUgraphNode Handle : *Handles) {
    GraphNode &N = Nodes.emplace_back(GraphNode{Handle});
    if (!describeEdges(D, N))
      return Cuda.Backend::listNodes(Graph);
    if (!describeWork(D, Cuda, N))
      N.What = GraphNode::Opaque;
  }
  return Nodes;
}
