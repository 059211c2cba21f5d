// The driver's calls that list a graph's nodes and edges. They leave out the
// nodes that the runtime has added, which are side branches.

#include "runtime/host/intercept/driver/Wrappers.h"

#include <algorithm>

using namespace cudasan;
using namespace cudasan::hook;

namespace {
// One or two nodes, with the data of the edge that leads there.
struct Listed {
  cudaGraphNode_t From = nullptr, To = nullptr;
  cudaGraphEdgeData Edge = {};
};

// The arrays that a call fills. Those that it lacks are null.
struct Arrays {
  cudaGraphNode_t *From, *To;
  cudaGraphEdgeData *Edges;
};

using Lister = FunctionRef<cudaError_t(Arrays, size_t *Count)>;
} // namespace

static bool isOwn(cudaGraphNode_t Node) {
  return Node && sanitizer().Registry.backend().isOwnNode(Node);
}

static std::vector<Listed> listAll(Lister List) {
  size_t Count = 0;
  if (List({}, &Count) != cudaSuccess || Count == 0)
    return {};
  std::vector<cudaGraphNode_t> From(Count), To(Count);
  std::vector<cudaGraphEdgeData> Edges(Count);
  if (List({From.data(), To.data(), Edges.data()}, &Count) != cudaSuccess)
    return {};
  std::vector<Listed> All(Count);
  for (size_t I = 0; I < Count; ++I)
    All[I] = {From[I], To[I], Edges[I]};
  return All;
}

static void dropOwn(std::vector<Listed> &All) {
  const auto IsOwn = [](const Listed &L) {
    return isOwn(L.From) || isOwn(L.To);
  };
  All.erase(std::remove_if(All.begin(), All.end(), IsOwn), All.end());
}

// With no arrays, Count receives the number. Otherwise it gives their size, and
// receives how much of them is used.
static cudaError_t answer(const std::vector<Listed> &All, Arrays Into,
                          size_t *Count) {
  for (size_t I = 0; Into.From && I < *Count; ++I) {
    const Listed Each = I < All.size() ? All[I] : Listed();
    Into.From[I] = Each.From;
    if (Into.To)
      Into.To[I] = Each.To;
    if (Into.Edges)
      Into.Edges[I] = Each.Edge;
  }
  *Count = Into.From ? std::min(*Count, All.size()) : All.size();
  return cudaSuccess;
}

static cudaError_t listVisible(Arrays Into, size_t *Count, Lister List) {
  std::vector<Listed> All = Count ? listAll(List) : std::vector<Listed>();
  const size_t Before = All.size();
  dropOwn(All);
  return All.size() == Before ? List(Into, Count) : answer(All, Into, Count);
}

DRIVER_HOOK(listNodes, void *Owner, cudaGraphNode_t *Nodes, size_t *Count) {
  return listVisible(
      {Nodes, nullptr, nullptr}, Count,
      [&](Arrays A, size_t *N) { return C.Real(Owner, A.From, N); });
}
WRAP(cuGraphGetNodes, listNodes)
WRAP_SYMBOL(cuGraphNodeGetDependencies, listNodes)
WRAP_SYMBOL(cuGraphNodeGetDependentNodes, listNodes)

DRIVER_HOOK(listNeighbours, cudaGraphNode_t Of, cudaGraphNode_t *Nodes,
            cudaGraphEdgeData *Edges, size_t *Count) {
  return listVisible({Nodes, nullptr, Edges}, Count, [&](Arrays A, size_t *N) {
    return C.Real(Of, A.From, A.Edges, N);
  });
}
WRAP(cuGraphNodeGetDependencies, listNeighbours)
WRAP(cuGraphNodeGetDependentNodes, listNeighbours)

DRIVER_HOOK(listEdges, cudaGraph_t Graph, cudaGraphNode_t *From,
            cudaGraphNode_t *To, cudaGraphEdgeData *Edges, size_t *Count) {
  return listVisible({From, To, Edges}, Count, [&](Arrays A, size_t *N) {
    return C.Real(Graph, A.From, A.To, A.Edges, N);
  });
}
WRAP(cuGraphGetEdges, listEdges)

DRIVER_HOOK(listEdgesV1, cudaGraph_t Graph, cudaGraphNode_t *From,
            cudaGraphNode_t *To, size_t *Count) {
  return listVisible({From, To, nullptr}, Count, [&](Arrays A, size_t *N) {
    return C.Real(Graph, A.From, A.To, N);
  });
}
WRAP_SYMBOL(cuGraphGetEdges, listEdgesV1)

// A node that follows only the runtime's is a root of the program's graph.
DRIVER_HOOK(listRoots, cudaGraph_t Graph, cudaGraphNode_t *Nodes,
            size_t *Count) {
  const auto GetNodes = DRIVER_FUNCTION(cuGraphGetNodes);
  const auto GetDependencies = DRIVER_FUNCTION(cuGraphNodeGetDependencies);
  std::vector<Listed> Roots = listAll([&](Arrays A, size_t *N) {
    return cudaError_t(GetNodes(Graph, A.From, N));
  });
  const size_t Before = Roots.size();
  dropOwn(Roots);
  if (!Count || Roots.size() == Before)
    return C.Real(Graph, Nodes, Count);
  const auto HasDependency = [&](const Listed &Node) {
    std::vector<Listed> Earlier = listAll([&](Arrays A, size_t *N) {
      return cudaError_t(GetDependencies(
          Node.From, A.From, reinterpret_cast<CUgraphEdgeData *>(A.Edges), N));
    });
    dropOwn(Earlier);
    return !Earlier.empty();
  };
  Roots.erase(std::remove_if(Roots.begin(), Roots.end(), HasDependency),
              Roots.end());
  return answer(Roots, {Nodes, nullptr, nullptr}, Count);
}
WRAP(cuGraphGetRootNodes, listRoots)
