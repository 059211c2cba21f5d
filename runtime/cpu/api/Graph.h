// Graphs and their executable copies. The program owns both through their
// handles; a graph owns its nodes, and a node its child graph.
//
// What the sanitizer adds to a capture is hidden. Hidden nodes and their edges
// are kept in lists of their own, so no query or update sees them.

#ifndef CUDASAN_CPU_API_GRAPH_H
#define CUDASAN_CPU_API_GRAPH_H

#include "runtime/cpu/api/Stream.h"

namespace cudasan::cpu::api {

struct Graph;

struct Node : Handled<Node, cudaGraphNode_t, cudaErrorInvalidValue> {
  Node(Graph &Owner, OperationRef Op) : Owner(Owner), Op(std::move(Op)) {}

  cudaGraphNodeType type() const {
    return Child ? cudaGraphNodeTypeGraph : Op->type();
  }

  template <class T> const T &as() const {
    return deref(dynamic_cast<const T *>(Op.get()));
  }

  Graph &Owner;
  OperationRef Op;
  std::unique_ptr<Graph> Child;
  std::vector<Node *> Dependencies;
  // The edges that have a hidden node at either end.
  std::vector<Node *> HiddenDependencies;
  bool IsEnabled = true;
};

struct Graph : Handled<Graph, cudaGraph_t, cudaErrorInvalidValue> {
  Node &add(OperationRef Op, const cudaGraphNode_t *After, size_t Count);
  // The nodes, which must be this graph's and all different.
  std::vector<Node *> resolve(const cudaGraphNode_t *Handles,
                              size_t Count) const;
  std::unique_ptr<Graph> clone() const;
  // A clone that can be a node's child.
  std::unique_ptr<Graph> cloneAsChild() const;
  // Looks in child graphs too. Returns null if there is none.
  Node *findCloneOf(cudaGraphNode_t Original) const;
  bool hasMemoryNodes() const;
  // The program's nodes, and then the hidden ones.
  std::vector<Node *> allNodes() const;
  // Replaces the hidden nodes by those of a graph with the same visible shape.
  void copyHiddenNodes(const Graph &From);

  // In the order of their creation.
  std::vector<std::unique_ptr<Node>> Nodes, HiddenNodes;
  // In a clone: its nodes, by their originals.
  std::map<cudaGraphNode_t, cudaGraphNode_t> Clones;
  bool IsChild = false;
  bool IsBeingCaptured = false;
};

struct GraphExec : Handled<GraphExec, cudaGraphExec_t, cudaErrorInvalidValue> {
  Node &nodeFor(cudaGraphNode_t Original) const {
    return deref(Body->findCloneOf(Original));
  }

  std::unique_ptr<Graph> Body;
  unsigned long long Flags = 0;
  // Its launches never overlap.
  TaskRef LastLaunch;
};

// The driver's calls.
cudaError_t destroyGraph(cudaGraph_t Handle);
cudaError_t destroyNode(cudaGraphNode_t Handle);
cudaError_t destroyExec(cudaGraphExec_t Handle);

// Gives To's nodes the operations of From's, if the graphs have one shape.
cudaGraphExecUpdateResultInfo updateGraph(Graph &To, const Graph &From);

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_GRAPH_H
