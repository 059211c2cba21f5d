// The shape of a graph: its nodes and edges.

#include "runtime/cpu/api/Graph.h"

#include <algorithm>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

std::vector<Node *> Graph::resolve(const cudaGraphNode_t *Handles,
                                   size_t Count) const {
  require(Handles || Count == 0);
  require(std::set(Handles, Handles + Count).size() == Count);
  std::vector<Node *> Result;
  for (size_t I = 0; I != Count; ++I) {
    Result.push_back(&Node::at(Handles[I]));
    require(&Result.back()->Owner == this);
  }
  return Result;
}

Node &Graph::add(OperationRef Op, const cudaGraphNode_t *After, size_t Count) {
  std::vector<Node *> Dependencies = resolve(After, Count);
  Node &N = *Nodes.emplace_back(std::make_unique<Node>(*this, std::move(Op)));
  N.Dependencies = std::move(Dependencies);
  return N;
}

std::unique_ptr<Graph> Graph::clone() const {
  auto Result = std::make_unique<Graph>();
  for (const auto &Original : Nodes) {
    Node &N = Result->add(Original->Op, nullptr, 0);
    N.IsEnabled = Original->IsEnabled;
    if (Original->Child)
      N.Child = Original->Child->cloneAsChild();
    Result->Clones[Original->handle()] = N.handle();
  }
  for (size_t I = 0; I != Nodes.size(); ++I)
    for (const Node *Earlier : Nodes[I]->Dependencies)
      Result->Nodes[I]->Dependencies.push_back(
          Result->findCloneOf(Earlier->handle()));
  Result->copyHiddenNodes(*this);
  return Result;
}

std::vector<Node *> Graph::allNodes() const {
  std::vector<Node *> All;
  for (const auto *List : {&Nodes, &HiddenNodes})
    for (const auto &N : *List)
      All.push_back(N.get());
  return All;
}

void Graph::copyHiddenNodes(const Graph &From) {
  HiddenNodes.clear();
  for (const auto &N : From.HiddenNodes)
    HiddenNodes.push_back(std::make_unique<Node>(*this, N->Op));
  const std::vector<Node *> Originals = From.allNodes(), Copies = allNodes();
  std::map<const Node *, Node *> CopyOf;
  for (size_t I = 0; I != Copies.size(); ++I)
    CopyOf[Originals[I]] = Copies[I];
  for (const auto &[Original, Copy] : CopyOf) {
    Copy->HiddenDependencies.clear();
    for (const Node *Earlier : Original->HiddenDependencies)
      Copy->HiddenDependencies.push_back(CopyOf[Earlier]);
  }
}

std::unique_ptr<Graph> Graph::cloneAsChild() const {
  require(!hasMemoryNodes(), cudaErrorNotSupported);
  std::unique_ptr<Graph> Result = clone();
  Result->IsChild = true;
  return Result;
}

Node *Graph::findCloneOf(cudaGraphNode_t Original) const {
  if (const auto Found = Clones.find(Original); Found != Clones.end())
    return find<Node>(Found->second);
  for (const auto &N : Nodes)
    if (Node *Nested = N->Child ? N->Child->findCloneOf(Original) : nullptr)
      return Nested;
  return nullptr;
}

bool Graph::hasMemoryNodes() const {
  return std::any_of(Nodes.begin(), Nodes.end(), [](const auto &N) {
    return N->type() == cudaGraphNodeTypeMemAlloc ||
           N->type() == cudaGraphNodeTypeMemFree;
  });
}

cudaError_t cudaGraphCreate(cudaGraph_t *Result, unsigned Flags) {
  return call([&] {
    require(Result && Flags == 0);
    *Result = (new Graph)->handle();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t Handle) {
  return forwardToDriver("cuGraphDestroy", Handle);
}

cudaError_t api::destroyGraph(cudaGraph_t Handle) {
  return call([&] {
    const Graph &G = Graph::at(Handle);
    require(!G.IsChild);
    require(!G.IsBeingCaptured, cudaErrorIllegalState);
    delete &G;
  });
}

cudaError_t cudaGraphClone(cudaGraph_t *Result, cudaGraph_t Original) {
  return call([&] {
    require(Result);
    require(!Graph::at(Original).hasMemoryNodes(), cudaErrorNotSupported);
    *Result = Graph::at(Original).clone().release()->handle();
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *Result,
                                     cudaGraphNode_t Original,
                                     cudaGraph_t Clone) {
  return call([&] {
    deref(Result) = deref(Graph::at(Clone).findCloneOf(Original)).handle();
  });
}

// Returns whether there was such an edge.
static bool removeEdge(const Node &From, Node &To) {
  const auto Edge =
      std::find(To.Dependencies.begin(), To.Dependencies.end(), &From);
  if (Edge == To.Dependencies.end())
    return false;
  To.Dependencies.erase(Edge);
  return true;
}

static bool hasEdge(const Node &From, const Node &To) {
  return std::count(To.Dependencies.begin(), To.Dependencies.end(), &From);
}

// The hidden work after a node must still follow the hidden work before it.
static void bypassHiddenEdge(const Node &From, Node &To) {
  std::vector<Node *> &Edges = To.HiddenDependencies;
  const auto Removed = std::remove(Edges.begin(), Edges.end(), &From);
  if (Removed == Edges.end())
    return;
  Edges.erase(Removed, Edges.end());
  Edges.insert(Edges.end(), From.HiddenDependencies.begin(),
               From.HiddenDependencies.end());
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t Handle) {
  return forwardToDriver("cuGraphDestroyNode", Handle);
}

cudaError_t api::destroyNode(cudaGraphNode_t Handle) {
  return call([&] {
    const Node &Doomed = Node::at(Handle);
    auto &Nodes = Doomed.Owner.Nodes;
    require(!Doomed.Owner.hasMemoryNodes(), cudaErrorNotSupported);
    for (const auto &N : Nodes)
      removeEdge(Doomed, *N);
    for (const auto &N : Doomed.Owner.HiddenNodes)
      bypassHiddenEdge(Doomed, *N);
    Nodes.erase(std::find_if(Nodes.begin(), Nodes.end(), [&](const auto &N) {
      return N.get() == &Doomed;
    }));
  });
}

// Edge data only lets a node start early, so every edge is kept as a full one.
cudaError_t cudaGraphAddDependencies(cudaGraph_t Handle,
                                     const cudaGraphNode_t *From,
                                     const cudaGraphNode_t *To,
                                     const cudaGraphEdgeData *, size_t Count) {
  return call([&] {
    const Graph &G = Graph::at(Handle);
    require(Count == 0 || (From && To));
    for (size_t I = 0; I != Count; ++I) {
      const cudaGraphNode_t Handles[] = {From[I], To[I]};
      const std::vector<Node *> Ends = G.resolve(Handles, 2);
      require(!hasEdge(*Ends[0], *Ends[1]));
      Ends[1]->Dependencies.push_back(Ends[0]);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t Handle,
                                        const cudaGraphNode_t *From,
                                        const cudaGraphNode_t *To,
                                        const cudaGraphEdgeData *,
                                        size_t Count) {
  return call([&] {
    const Graph &G = Graph::at(Handle);
    require(Count == 0 || (From && To));
    require(!G.hasMemoryNodes(), cudaErrorNotSupported);
    for (size_t I = 0; I != Count; ++I) {
      const cudaGraphNode_t Handles[] = {From[I], To[I]};
      const std::vector<Node *> Ends = G.resolve(Handles, 2);
      require(removeEdge(*Ends[0], *Ends[1]));
    }
  });
}

// With no array, Count receives the number of nodes. Otherwise it gives the
// array's size, and receives how much of it is used.
static void listNodes(const std::vector<Node *> &Nodes, cudaGraphNode_t *Array,
                      cudaGraphEdgeData *Edges, size_t *Count) {
  require(Count && (Array || !Edges));
  for (size_t I = 0; Array && I != *Count; ++I) {
    Array[I] = I < Nodes.size() ? Nodes[I]->handle() : nullptr;
    if (Edges)
      Edges[I] = {};
  }
  *Count = Array ? std::min(*Count, Nodes.size()) : Nodes.size();
}

static std::vector<Node *>
selectNodes(const Graph &G, const std::function<bool(const Node &)> &Matches) {
  std::vector<Node *> Result;
  for (const auto &N : G.Nodes)
    if (Matches(*N))
      Result.push_back(N.get());
  return Result;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t Handle, cudaGraphNode_t *Array,
                              size_t *Count) {
  return call([&] {
    const auto Any = [](const Node &) { return true; };
    listNodes(selectNodes(Graph::at(Handle), Any), Array, nullptr, Count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t Handle, cudaGraphNode_t *Array,
                                  size_t *Count) {
  return call([&] {
    const auto IsRoot = [](const Node &N) { return N.Dependencies.empty(); };
    listNodes(selectNodes(Graph::at(Handle), IsRoot), Array, nullptr, Count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t Handle, cudaGraphNode_t *From,
                              cudaGraphNode_t *To, cudaGraphEdgeData *Edges,
                              size_t *Count) {
  return call([&] {
    require(!From == !To);
    std::vector<Node *> Sources, Targets;
    for (const auto &N : Graph::at(Handle).Nodes)
      for (Node *Earlier : N->Dependencies) {
        Sources.push_back(Earlier);
        Targets.push_back(N.get());
      }
    size_t Room = deref(Count);
    listNodes(Sources, From, Edges, &Room);
    listNodes(Targets, To, nullptr, Count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t Handle,
                                         cudaGraphNode_t *Array,
                                         cudaGraphEdgeData *Edges,
                                         size_t *Count) {
  return call(
      [&] { listNodes(Node::at(Handle).Dependencies, Array, Edges, Count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t Handle,
                                           cudaGraphNode_t *Array,
                                           cudaGraphEdgeData *Edges,
                                           size_t *Count) {
  return call([&] {
    const Node &From = Node::at(Handle);
    const auto Follows = [&From](const Node &N) { return hasEdge(From, N); };
    listNodes(selectNodes(From.Owner, Follows), Array, Edges, Count);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t Handle,
                                 cudaGraphNodeType *Type) {
  return call([&] { deref(Type) = Node::at(Handle).type(); });
}
