#include "runtime/host/tally/GraphKernels.h"

using namespace cudasan;

void GraphKernels::addKernel(void *Kernel, const KernelRecord &Record) {
  const std::lock_guard Lock(Mutex);
  Records[Kernel] = &Record;
  Unplaced.insert(Kernel);
}

void GraphKernels::define(cudaGraphExec_t Exec, const GraphListing &Listing) {
  const std::lock_guard Lock(Mutex);
  Executables[Exec] = {Listing.Kernels, {}, Listing.HasHiddenNodes, {}};
  for (const auto &[Node, Kernel] : Listing.Kernels)
    Unplaced.erase(Kernel);
}

// CUDA pairs the nodes by their places in the graphs, which a listing lacks. So
// a node keeps its kernel if the new graph has that, and else takes one of
// those that are left.
void GraphKernels::update(cudaGraphExec_t Exec, const GraphListing &Listing) {
  const std::lock_guard Lock(Mutex);
  std::multimap<void *, cudaGraphNode_t> Left;
  for (const auto &[Node, Kernel] : Listing.Kernels) {
    Unplaced.erase(Kernel);
    if (Records.count(Kernel))
      Left.emplace(Kernel, Node);
  }
  Executable &Graph = Executables[Exec];
  std::map<cudaGraphNode_t, void *> Paired;
  std::vector<cudaGraphNode_t> Changed;
  for (const auto &[Node, Kernel] : Graph.Kernels)
    if (Left.extract(Kernel))
      Paired[Node] = Kernel;
    else if (Records.count(Kernel))
      Changed.push_back(Node);
  for (const auto &[Kernel, Node] : Left) {
    Paired[Changed.empty() ? Node : Changed.back()] = Kernel;
    if (!Changed.empty())
      Changed.pop_back();
  }
  Graph.Kernels = std::move(Paired);
  Graph.HasHiddenNodes = Listing.HasHiddenNodes;
  Graph.Counts.reset();
}

void GraphKernels::setKernel(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                             void *Kernel) {
  const std::lock_guard Lock(Mutex);
  Executable &Graph = Executables[Exec];
  Graph.Kernels[Node] = Kernel;
  Graph.Counts.reset();
  Unplaced.erase(Kernel);
}

void GraphKernels::setEnabled(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                              bool IsEnabled) {
  const std::lock_guard Lock(Mutex);
  Executable &Graph = Executables[Exec];
  if (IsEnabled)
    Graph.Disabled.erase(Node);
  else
    Graph.Disabled.insert(Node);
  Graph.Counts.reset();
}

KernelCounts GraphKernels::countKernels(const Executable &Graph) const {
  std::map<void *, uint64_t> Times;
  for (const auto &[Node, Kernel] : Graph.Kernels)
    if (!Graph.Disabled.count(Node))
      ++Times[Kernel];
  if (Graph.HasHiddenNodes)
    for (void *Kernel : Unplaced)
      ++Times[Kernel];
  KernelCounts Counts;
  // The runtime's own kernels have no record.
  for (const auto &[Kernel, Count] : Times)
    if (const auto Found = Records.find(Kernel); Found != Records.end())
      Counts.emplace_back(Found->second, Count);
  return Counts;
}

KernelCounts GraphKernels::kernelsOf(cudaGraphExec_t Exec) {
  const std::lock_guard Lock(Mutex);
  Executable &Graph = Executables[Exec];
  if (!Graph.Counts)
    Graph.Counts = countKernels(Graph);
  return *Graph.Counts;
}
