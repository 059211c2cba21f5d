// Instantiating, updating and launching graphs.

#include "runtime/cpu/api/Graph.h"

#include <algorithm>
#include <unordered_map>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

static std::vector<Node *> allDependenciesOf(const Node &N) {
  std::vector<Node *> All = N.Dependencies;
  All.insert(All.end(), N.HiddenDependencies.begin(),
             N.HiddenDependencies.end());
  return All;
}

// Each node comes after its dependencies. A cycle fails the call.
static std::vector<const Node *> sortNodes(const Graph &G) {
  std::unordered_map<const Node *, std::vector<const Node *>> Followers;
  std::unordered_map<const Node *, size_t> Unmet;
  std::vector<const Node *> Sorted;
  for (const Node *N : G.allNodes()) {
    for (const Node *Earlier : allDependenciesOf(*N)) {
      Followers[Earlier].push_back(N);
      ++Unmet[N];
    }
    if (Unmet[N] == 0)
      Sorted.push_back(N);
  }
  for (size_t I = 0; I != Sorted.size(); ++I)
    for (const Node *Later : Followers[Sorted[I]])
      if (--Unmet[Later] == 0)
        Sorted.push_back(Later);
  require(Sorted.size() == Unmet.size());
  return Sorted;
}

static void requireAcyclic(const Graph &G) {
  for (const Node *N : sortNodes(G))
    if (N->Child)
      requireAcyclic(*N->Child);
}

// Returns a task that follows the whole graph.
static TaskRef scheduleGraph(const Graph &G, Device &D, const TaskList &After) {
  std::unordered_map<const Node *, TaskRef> Tasks;
  TaskList All = After;
  for (const Node *N : sortNodes(G)) {
    TaskList Earlier = N->Dependencies.empty() ? After : TaskList();
    for (const Node *Dependency : allDependenciesOf(*N))
      Earlier.push_back(Tasks[Dependency]);
    if (N->Child)
      Tasks[N] = scheduleGraph(*N->Child, D, Earlier);
    else
      Tasks[N] =
          N->IsEnabled ? N->Op->schedule(D, Earlier) : addTask(D, Earlier);
    All.push_back(Tasks[N]);
  }
  return addTask(D, All);
}

// Leaves the program owning what the launch allocates and does not free.
static void settleMemory(const GraphExec &Exec) {
  if (!Exec.Body->hasMemoryNodes())
    return;
  std::vector<Allocation *> Claimed;
  try {
    for (const Node *N : sortNodes(*Exec.Body))
      if (N->type() == cudaGraphNodeTypeMemAlloc) {
        Allocation &A = *N->as<GraphAllocate>().Memory;
        require(!A.isClaimed() ||
                (Exec.Flags & cudaGraphInstantiateFlagAutoFreeOnLaunch));
        A.claim();
        Claimed.push_back(&A);
      } else if (N->type() == cudaGraphNodeTypeMemFree) {
        Allocation &A = *N->as<OrderedFree>().Memory;
        require(A.isClaimed());
        A.disclaim();
      }
  } catch (const Failure &) {
    for (Allocation *A : Claimed)
      A->disclaim();
    throw;
  }
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t Handle, cudaStream_t In) {
  return call([&] {
    GraphExec &Exec = GraphExec::at(Handle);
    Stream &S = streamFor(In);
    if (S.Capturing) {
      std::unique_ptr<Graph> Child = Exec.Body->cloneAsChild();
      Node::at(captureOperation(S, std::make_shared<Operation>())).Child =
          std::move(Child);
      return;
    }
    TaskList After = S.predecessors();
    After.push_back(Exec.LastLaunch);
    settleMemory(Exec);
    Exec.LastLaunch = scheduleGraph(*Exec.Body, S.Owner, After);
    S.append(Exec.LastLaunch);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t Handle, cudaStream_t In) {
  return call([&] {
    GraphExec::at(Handle);
    streamFor(In);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *Result, cudaGraph_t Handle,
                                 unsigned long long Flags) {
  return call([&] {
    currentDevice();
    const Graph &G = Graph::at(Handle);
    if (Flags & cudaGraphInstantiateFlagDeviceLaunch)
      unsupported("graphs that kernels launch");
    require(Result && !(Flags & ~(cudaGraphInstantiateFlagAutoFreeOnLaunch |
                                  cudaGraphInstantiateFlagUpload |
                                  cudaGraphInstantiateFlagUseNodePriority)));
    requireAcyclic(G);
    auto Exec = std::make_unique<GraphExec>();
    Exec->Body = G.clone();
    Exec->Flags = Flags & ~cudaGraphInstantiateFlagUpload;
    *Result = Exec.release()->handle();
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *Result,
                                          cudaGraph_t Handle,
                                          unsigned long long Flags) {
  return cudaGraphInstantiate(Result, Handle, Flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *Result,
                                           cudaGraph_t Handle,
                                           cudaGraphInstantiateParams *P) {
  if (!P)
    return call([] { fail(cudaErrorInvalidValue); });
  const cudaError_t Status = cudaGraphInstantiate(Result, Handle, P->flags);
  P->errNode_out = nullptr;
  P->result_out = Status == cudaSuccess ? cudaGraphInstantiateSuccess
                                        : cudaGraphInstantiateError;
  return Status;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Handle) {
  return forwardToDriver("cuGraphExecDestroy", Handle);
}

cudaError_t api::destroyExec(cudaGraphExec_t Handle) {
  return call([&] { delete &GraphExec::at(Handle); });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t Handle,
                                  unsigned long long *Flags) {
  return call([&] { deref(Flags) = GraphExec::at(Handle).Flags; });
}

// Nodes are paired in the order of their creation.
static cudaGraphExecUpdateResultInfo compareGraphs(const Graph &Old,
                                                   const Graph &New) {
  if (Old.Nodes.size() != New.Nodes.size())
    return {cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
  std::unordered_map<const Node *, const Node *> OldOf;
  for (size_t I = 0; I != New.Nodes.size(); ++I)
    OldOf[New.Nodes[I].get()] = Old.Nodes[I].get();
  for (const auto &N : New.Nodes) {
    const Node &Was = *OldOf[N.get()];
    if (!std::equal(
            N->Dependencies.begin(), N->Dependencies.end(),
            Was.Dependencies.begin(), Was.Dependencies.end(),
            [&](const Node *A, const Node *B) { return OldOf[A] == B; }))
      return {cudaGraphExecUpdateErrorTopologyChanged, N->handle(), nullptr};
    if (N->type() != Was.type())
      return {cudaGraphExecUpdateErrorNodeTypeChanged, N->handle(), nullptr};
    if (N->Child)
      if (const auto Nested = compareGraphs(*Was.Child, *N->Child);
          Nested.result != cudaGraphExecUpdateSuccess)
        return Nested;
  }
  return {cudaGraphExecUpdateSuccess, nullptr, nullptr};
}

static void takeOperations(Graph &To, const Graph &From) {
  for (size_t I = 0; I != To.Nodes.size(); ++I) {
    To.Nodes[I]->Op = From.Nodes[I]->Op;
    if (To.Nodes[I]->Child)
      takeOperations(*To.Nodes[I]->Child, *From.Nodes[I]->Child);
  }
  To.copyHiddenNodes(From);
}

cudaGraphExecUpdateResultInfo api::updateGraph(Graph &To, const Graph &From) {
  const cudaGraphExecUpdateResultInfo Info = compareGraphs(To, From);
  if (Info.result == cudaGraphExecUpdateSuccess)
    takeOperations(To, From);
  return Info;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t Handle, cudaGraph_t From,
                                cudaGraphExecUpdateResultInfo *Info) {
  return call([&] {
    deref(Info) = {cudaGraphExecUpdateError, nullptr, nullptr};
    *Info = updateGraph(*GraphExec::at(Handle).Body, Graph::at(From));
    require(Info->result == cudaGraphExecUpdateSuccess,
            cudaErrorGraphExecUpdateFailure);
  });
}

static bool &enabledFlag(cudaGraphExec_t Exec, cudaGraphNode_t Handle) {
  Node &N = GraphExec::at(Exec).nodeFor(Handle);
  require(N.type() == cudaGraphNodeTypeKernel ||
          N.type() == cudaGraphNodeTypeMemcpy ||
          N.type() == cudaGraphNodeTypeMemset);
  return N.IsEnabled;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t Exec, cudaGraphNode_t N,
                                    unsigned IsEnabled) {
  return call([&] { enabledFlag(Exec, N) = IsEnabled; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t Exec, cudaGraphNode_t N,
                                    unsigned *IsEnabled) {
  return call([&] { deref(IsEnabled) = enabledFlag(Exec, N); });
}
