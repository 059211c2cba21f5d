// Stream capture, and CUDA's rules for what may happen during one.

#include "runtime/cpu/api/Graph.h"

#include <algorithm>
#include <utility>

using namespace cudasan::cpu;
using namespace cudasan::cpu::api;

// Their streams own them.
static std::set<Capture *> &activeCaptures() {
  return immortal<std::set<Capture *>>();
}

static void
forbidCaptures(const std::function<bool(const Capture &)> &Conflicts,
               cudaError_t Code) {
  bool IsAllowed = true;
  for (Capture *C : activeCaptures())
    if (Conflicts(*C)) {
      C->IsInvalidated = true;
      IsAllowed = false;
    }
  require(IsAllowed, Code);
}

void api::forbidUnsafeCall() {
  const cudaStreamCaptureMode Mine = callingThread().CaptureMode;
  if (Mine == cudaStreamCaptureModeRelaxed)
    return;
  forbidCaptures(
      [Mine](const Capture &C) {
        if (C.Thread == std::this_thread::get_id())
          return C.Mode != cudaStreamCaptureModeRelaxed;
        return C.Mode == cudaStreamCaptureModeGlobal && Mine == C.Mode;
      },
      cudaErrorStreamCaptureUnsupported);
}

static bool hasStreamOn(const Capture &C, const Device &D, bool MustBlock) {
  return std::any_of(C.Streams.begin(), C.Streams.end(), [&](const Stream *S) {
    return &S->Owner == &D && (!MustBlock || S->isBlocking());
  });
}

void api::forbidCapturesOn(const Device &D) {
  forbidCaptures(
      [&D](const Capture &C) { return hasStreamOn(C, D, /*MustBlock=*/false); },
      cudaErrorStreamCaptureUnsupported);
}

void api::forbidBlockingCapturesOn(const Device &D) {
  forbidCaptures(
      [&D](const Capture &C) { return hasStreamOn(C, D, /*MustBlock=*/true); },
      cudaErrorStreamCaptureImplicit);
}

cudaGraphNode_t api::captureOperation(Stream &S, const OperationRef &Op) {
  require(!S.Capturing->IsInvalidated, cudaErrorStreamCaptureInvalidated);
  Graph &G = Graph::at(S.Capturing->Target);
  Node &N = G.add(Op, S.CaptureTails.data(), S.CaptureTails.size());
  N.HiddenDependencies = G.resolve(S.HiddenTails.data(), S.HiddenTails.size());
  S.HiddenTails.clear();
  S.CaptureTails = {N.handle()};
  return N.handle();
}

static void addTails(NodeHandles &Tails, const NodeHandles &Nodes) {
  for (cudaGraphNode_t N : Nodes)
    if (!std::count(Tails.begin(), Tails.end(), N))
      Tails.push_back(N);
}

void api::captureHidden(Stream &S, const OperationRef &Op) {
  Graph &G = Graph::at(S.Capturing->Target);
  NodeHandles After = S.CaptureTails;
  addTails(After, S.HiddenTails);
  auto N = std::make_unique<Node>(G, Op);
  N->HiddenDependencies = G.resolve(After.data(), After.size());
  S.HiddenTails = {N->handle()};
  G.HiddenNodes.push_back(std::move(N));
}

void api::waitInCapture(Stream &S, const Event &E) {
  if (!E.IsCaptured) {
    if (E.Recorded)
      S.Capturing->invalidate(cudaErrorStreamCaptureIsolation);
    return;
  }
  const std::shared_ptr<Capture> C = E.CapturedIn.lock();
  require(C != nullptr);
  require(!C->IsInvalidated, cudaErrorStreamCaptureInvalidated);
  if (S.isLegacy())
    C->invalidate(cudaErrorStreamCaptureImplicit);
  if (S.Capturing && S.Capturing != C) {
    S.Capturing->IsInvalidated = true;
    C->invalidate(cudaErrorStreamCaptureMerge);
  }
  if (!S.Capturing) {
    S.Capturing = C;
    C->Streams.push_back(&S);
  }
  addTails(S.CaptureTails, E.CaptureTails);
  addTails(S.HiddenTails, E.HiddenTails);
}

static void endCapture(Stream &Origin, bool KeepsGraph) {
  const std::shared_ptr<Capture> C = Origin.Capturing;
  activeCaptures().erase(C.get());
  for (Stream *S : C->Streams) {
    S->Capturing = nullptr;
    S->CaptureTails.clear();
    S->HiddenTails.clear();
  }
  // A graph cannot be destroyed while it is being captured.
  Graph &G = *Object::find<Graph>(C->Target);
  G.IsBeingCaptured = false;
  if (!KeepsGraph && C->OwnsTarget)
    delete &G;
}

void api::leaveCapture(Stream &S) {
  if (!S.Capturing)
    return;
  std::vector<Stream *> &Streams = S.Capturing->Streams;
  if (Streams.front() == &S)
    return endCapture(S, /*KeepsGraph=*/false);
  Streams.erase(std::find(Streams.begin(), Streams.end(), &S));
}

// Whether the origin follows all that the other streams have captured.
static bool isJoined(const Capture &C) {
  std::set<cudaGraphNode_t> Followed;
  for (NodeHandles Pending = C.Streams.front()->CaptureTails;
       !Pending.empty();) {
    const auto *N = Object::find<Node>(Pending.back());
    Pending.pop_back();
    if (N && Followed.insert(N->handle()).second)
      for (const Node *Earlier : N->Dependencies)
        Pending.push_back(Earlier->handle());
  }
  for (const Stream *S : C.Streams)
    for (cudaGraphNode_t Tail : S->CaptureTails)
      if (!Followed.count(Tail))
        return false;
  return true;
}

static Stream &beginCapture(cudaStream_t Handle, cudaStreamCaptureMode Mode,
                            Graph *Target) {
  static uint64_t LastId;
  Stream &S = streamFor(Handle);
  require(unsigned(Mode) <= cudaStreamCaptureModeRelaxed);
  require(!S.isLegacy(), cudaErrorStreamCaptureUnsupported);
  require(!S.Capturing, cudaErrorIllegalState);
  Graph &G = Target ? *Target : *new Graph;
  G.IsBeingCaptured = true;
  S.Capturing = std::make_shared<Capture>(Capture{
      G.handle(), !Target, ++LastId, Mode, std::this_thread::get_id(), {&S}});
  activeCaptures().insert(S.Capturing.get());
  return S;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t Handle,
                                   cudaStreamCaptureMode Mode) {
  return call([&] { beginCapture(Handle, Mode, nullptr); });
}

cudaError_t cudaStreamBeginCaptureToGraph(
    cudaStream_t Handle, cudaGraph_t Target, const cudaGraphNode_t *After,
    const cudaGraphEdgeData *, size_t Count, cudaStreamCaptureMode Mode) {
  return call([&] {
    Graph &G = Graph::at(Target);
    require(!G.IsBeingCaptured, cudaErrorIllegalState);
    if (G.IsChild)
      unsupported("capturing into a child graph");
    G.resolve(After, Count);
    beginCapture(Handle, Mode, &G).CaptureTails.assign(After, After + Count);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t Handle, cudaGraph_t *Result) {
  return call([&] {
    Stream &S = streamFor(Handle);
    setIfWanted(Result, nullptr);
    const std::shared_ptr<Capture> C = S.Capturing;
    require(C != nullptr, cudaErrorIllegalState);
    if (C->Streams.front() != &S)
      C->invalidate(cudaErrorStreamCaptureUnmatched);
    cudaError_t Status = cudaSuccess;
    if (C->Mode != cudaStreamCaptureModeRelaxed &&
        C->Thread != std::this_thread::get_id())
      Status = cudaErrorStreamCaptureWrongThread;
    else if (C->IsInvalidated)
      Status = cudaErrorStreamCaptureInvalidated;
    else if (!isJoined(*C))
      Status = cudaErrorStreamCaptureUnjoined;
    endCapture(S, /*KeepsGraph=*/Status == cudaSuccess);
    require(Status == cudaSuccess, Status);
    setIfWanted(Result, C->Target);
  });
}

cudaError_t
cudaStreamGetCaptureInfo(cudaStream_t Handle, cudaStreamCaptureStatus *Status,
                         unsigned long long *Id, cudaGraph_t *Target,
                         const cudaGraphNode_t **Tails,
                         const cudaGraphEdgeData **Edges, size_t *Count) {
  return call([&] {
    Stream &S = streamFor(Handle);
    deref(Status) = cudaStreamCaptureStatusNone;
    // Asking about the legacy stream fails, but invalidates nothing.
    for (const Capture *C : activeCaptures())
      require(!S.isLegacy() || !hasStreamOn(*C, S.Owner, /*MustBlock=*/true),
              cudaErrorStreamCaptureImplicit);
    if (!S.Capturing)
      return;
    *Status = S.Capturing->IsInvalidated ? cudaStreamCaptureStatusInvalidated
                                         : cudaStreamCaptureStatusActive;
    S.CaptureEdges.resize(S.CaptureTails.size());
    setIfWanted(Id, S.Capturing->Id);
    setIfWanted(Target, S.Capturing->Target);
    setIfWanted(Tails, S.CaptureTails.data());
    setIfWanted(Edges, S.CaptureEdges.data());
    setIfWanted(Count, S.CaptureTails.size());
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t Handle,
                                  cudaStreamCaptureStatus *Status) {
  return cudaStreamGetCaptureInfo(Handle, Status, nullptr, nullptr, nullptr,
                                  nullptr, nullptr);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t Handle,
                                                cudaGraphNode_t *Nodes,
                                                const cudaGraphEdgeData *,
                                                size_t Count, unsigned Flags) {
  return call([&] {
    Stream &S = streamFor(Handle);
    require(S.Capturing != nullptr, cudaErrorIllegalState);
    require(Flags <= cudaStreamSetCaptureDependencies);
    Graph::at(S.Capturing->Target).resolve(Nodes, Count);
    // Nodes may point into the tails.
    const NodeHandles Given(Nodes, Nodes + Count);
    if (Flags == cudaStreamSetCaptureDependencies)
      S.CaptureTails.clear();
    addTails(S.CaptureTails, Given);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *Mode) {
  return call([&] {
    require(unsigned(deref(Mode)) <= cudaStreamCaptureModeRelaxed);
    std::swap(*Mode, callingThread().CaptureMode);
  });
}
