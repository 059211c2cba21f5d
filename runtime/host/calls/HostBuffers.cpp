#include "runtime/host/calls/HostBuffers.h"

#include "runtime/host/calls/HostShadow.h"
#include "runtime/host/diagnosis/Diagnosis.h"
#include "runtime/host/support/Addresses.h"

using namespace cudasan;

bool HostBuffers::checkSide(const Span &Side, abi::AccessType Type,
                            const char *Call) {
  if (!Side.Begin || !Side.Size)
    return true;
  if (const std::optional<Allocation> A = Registry.find(Side.address());
      A && A->Kind != MemoryKind::Registered)
    return true;
  for (uint64_t Row = 0; Row < Side.Rows * Side.Layers; ++Row) {
    const uint64_t Begin = Side.addressOfRow(Row);
    const uint64_t Bad = asan::findPoisoned(Begin, Side.Width);
    if (!Bad)
      continue;
    // The shadow of an address that CUDA has mapped means nothing.
    if (const Residence Where = Registry.backend().locate(Side.address());
        Where == Residence::Device || Where == Residence::Managed)
      return true;
    Report R = diagnoseCall(ErrorKind::ApiOutOfBounds, {Call, captureStack()},
                            Side.address(), nullptr);
    R.Access = {Type, Side.Size};
    asan::describe(Bad, R);
    return !Reports.report(R);
  }
  return true;
}

bool HostBuffers::check(const Transfer &T, const char *Call) {
  return !asan::isPresent() ||
         (checkSide(T.From, abi::AccessType::Read, Call) &&
          checkSide(T.To, abi::AccessType::Write, Call));
}

bool HostBuffers::checkReplay(cudaGraphExec_t Exec, const char *Call) {
  if (!asan::isPresent())
    return true;
  std::vector<Transfer> Copies;
  std::unique_lock Lock(Mutex);
  if (const auto Found = Graphs.find(Exec); Found != Graphs.end())
    for (const auto &[Handle, Node] : Found->second.Nodes)
      if (Node.IsEnabled)
        Copies.push_back(Node.Copied);
  Lock.unlock();
  return std::all_of(Copies.begin(), Copies.end(),
                     [&](const Transfer &T) { return check(T, Call); });
}

void HostBuffers::listCopies(cudaGraph_t Graph, GraphCopies &Into) {
  for (const GraphNode &Node : Registry.backend().listNodes(Graph))
    if (Node.Child)
      listCopies(Node.Child, Into);
    else if (Node.What == GraphNode::Copy)
      Into.Nodes[Node.Handle] = {Transfer::of(Node)};
}

void HostBuffers::onGraphDefine(cudaGraphExec_t Exec,
                                const GraphListing &Listing) {
  if (!asan::isPresent())
    return;
  GraphCopies New;
  listCopies(Listing.Graph, New);
  const std::lock_guard Lock(Mutex);
  Graphs[Exec] = std::move(New);
}

void HostBuffers::onGraphUpdate(cudaGraphExec_t Exec,
                                const GraphListing &Listing) {
  if (!asan::isPresent())
    return;
  GraphCopies New = {{}, /*HasHandles=*/false};
  listCopies(Listing.Graph, New);
  const std::lock_guard Lock(Mutex);
  // A node stays disabled, and may have become any of the new ones.
  if (const auto Old = Graphs.extract(Exec);
      Old && std::all_of(Old.mapped().Nodes.begin(), Old.mapped().Nodes.end(),
                         [](const auto &N) { return N.second.IsEnabled; }))
    Graphs[Exec] = std::move(New);
}

HostBuffers::CopyNode *HostBuffers::findNode(cudaGraphExec_t Exec,
                                             cudaGraphNode_t Node) {
  const auto Graph = Graphs.find(Exec);
  if (Graph == Graphs.end())
    return nullptr;
  if (!Graph->second.HasHandles) {
    Graphs.erase(Graph);
    return nullptr;
  }
  const auto Found = Graph->second.Nodes.find(Node);
  return Found == Graph->second.Nodes.end() ? nullptr : &Found->second;
}

void HostBuffers::onCopy(const Transfer &T, const CopyCall &Call) {
  if (!Call.Exec)
    return;
  const std::lock_guard Lock(Mutex);
  if (CopyNode *Node = findNode(Call.Exec, Call.Node))
    Node->Copied = T;
}

void HostBuffers::onGraphNodeEnable(cudaGraphExec_t Exec,
                                    cudaGraphNode_t Handle, bool IsEnabled) {
  const std::lock_guard Lock(Mutex);
  if (CopyNode *Node = findNode(Exec, Handle))
    Node->IsEnabled = IsEnabled;
}

void HostBuffers::onGraphForget(cudaGraphExec_t Exec) {
  const std::lock_guard Lock(Mutex);
  Graphs.erase(Exec);
}
