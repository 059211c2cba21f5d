#include "runtime/host/direct/DirectNodes.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/Visibility.h"

#include <algorithm>

using namespace cudasan;

// A graph that runs once would not repay the work.
constexpr uint64_t FirstDirectReplay = 2;

DirectNodes::Source::~Source() {
  if (IsOurs)
    Cuda.destroyGraph(Graph);
}

std::vector<void *> DirectNodes::Node::pointToArguments() {
  std::vector<void *> Pointers;
  Pointers.reserve(Arguments.size());
  for (std::string &Bytes : Arguments)
    Pointers.push_back(Bytes.data());
  return Pointers;
}

bool DirectNodes::Premise::operator<(const Premise &Other) const {
  return std::tie(Pointer, IsCaptured, Bounds.Begin, Bounds.End) <
         std::tie(Other.Pointer, Other.IsCaptured, Other.Bounds.Begin,
                  Other.Bounds.End);
}

void DirectNodes::noteCaptured(const LaunchEvent &L, CapturedBounds Bounds) {
  // An unseen call could destroy the graph.
  if (!SeesWholeProcess || !L.Request.DynamicSharedSize ||
      !L.Info->Features.find<direct::DirectKernel>())
    return;
  const auto [Graph, Handle] = Cuda.lastCaptured(L.Request.Stream);
  if (!Handle)
    return;
  const std::lock_guard Lock(Mutex);
  std::shared_ptr<Source> &From = Sources[Graph];
  if (!From)
    From = std::make_shared<Source>(Cuda, Graph);
  From->Nodes[Handle] = {L.Info, L.On->id().Serial, std::move(Bounds)};
  HasAny = true;
}

void DirectNodes::instantiate(cudaGraphExec_t Exec, cudaGraph_t Graph,
                              const GraphListing &Listing) {
  const std::lock_guard Lock(Mutex);
  const auto From = Sources.find(Graph);
  if (From == Sources.end())
    return;
  Executable New = {From->second, {}, {}};
  for (const auto &[Handle, Captured] : From->second->Nodes) {
    // The program may have changed the node since its capture.
    const std::optional<KernelNode> Now = Listing.Kernels.count(Handle)
                                              ? Cuda.describePlainNode(Handle)
                                              : std::nullopt;
    if (!Now || Now->Kernel != Captured.Info->Handle)
      continue;
    Node &N = New.Nodes[Handle] = {Captured, *Now, {}};
    for (const size_t Size : Captured.Info->ParameterSizes)
      N.Arguments.emplace_back(
          static_cast<const char *>(Now->Arguments[N.Arguments.size()]), Size);
  }
  if (!New.Nodes.empty())
    Execs[Exec] = std::move(New);
}

bool DirectNodes::substitute(cudaGraphExec_t Exec, cudaGraphNode_t Handle,
                             Node &N, FindBounds Find,
                             std::set<Premise> &Premises) {
  std::set<Premise> Own;
  const auto FindAndNote = [&](uint64_t Pointer) {
    const auto Captured = N.Bounds.find(Pointer);
    const bool IsCaptured = Captured != N.Bounds.end();
    const std::optional<abi::ShadowEntry> Bounds =
        Find(Pointer, IsCaptured ? &Captured->second : nullptr);
    if (Bounds)
      Own.insert({Pointer, IsCaptured, *Bounds});
    return Bounds;
  };
  KernelNode Copy = N.Launch;
  const auto SetNode = [&](DirectCopy &Code, void **Arguments) {
    Copy.Kernel = Code.prepare(Copy.Block, Copy.Shared);
    Copy.Arguments = Arguments;
    return Copy.Kernel && Cuda.setNode(Exec, Handle, Copy);
  };
  const std::vector<void *> Arguments = N.pointToArguments();
  const direct::LaunchFacts Facts = {{Copy.Grid.x, Copy.Grid.y, Copy.Grid.z},
                                     {Copy.Block.x, Copy.Block.y, Copy.Block.z},
                                     Copy.Shared,
                                     Arguments.data()};
  // The graph has nodes that enter the kernel's view.
  const std::string Obstacle =
      N.Info->Features.find<direct::DirectKernel>()->launch(
          Facts, Arguments.size(), digestLaunch(*N.Info, Arguments.data()),
          {FindAndNote, [] {}}, SetNode);
  if (Obstacle.empty())
    Premises.merge(Own);
  else
    direct::explainRefusal(*N.Info, Obstacle);
  return Obstacle.empty();
}

DirectNodes::Executables::iterator
DirectNodes::restore(Executables::iterator Exec) {
  for (auto &[Handle, N] : Exec->second.Nodes) {
    std::vector<void *> Arguments = N.pointToArguments();
    N.Launch.Arguments = Arguments.data();
    if (N.IsDirect && !Cuda.setNode(Exec->first, Handle, N.Launch))
      warn("CUDA refused to put a kernel back in its graph, so a use after "
           "free there goes unseen");
  }
  return Execs.erase(Exec);
}

size_t DirectNodes::prepareReplay(cudaGraphExec_t Exec, const Device &On,
                                  FindBounds Find) {
  if (!HasAny)
    return 0;
  const std::lock_guard Lock(Mutex);
  const auto Found = Execs.find(Exec);
  if (Found == Execs.end())
    return 0;
  Executable &E = Found->second;
  for (const Premise &P : E.Premises)
    if (const std::optional<abi::ShadowEntry> Now =
            Find(P.Pointer, P.IsCaptured ? &P.Bounds : nullptr);
        !Now || Now->Begin != P.Bounds.Begin || Now->End != P.Bounds.End) {
      restore(Found);
      return 0;
    }
  if (++E.Replays == FirstDirectReplay)
    for (auto &[Handle, N] : E.Nodes) {
      N.IsDirect = N.Context == On.id().Serial &&
                   substitute(Exec, Handle, N, Find, E.Premises);
      E.DirectCount += N.IsDirect;
    }
  return E.DirectCount;
}

void DirectNodes::restore(cudaGraphExec_t Exec) {
  const std::lock_guard Lock(Mutex);
  if (const auto Found = Execs.find(Exec); Found != Execs.end())
    restore(Found);
}

void DirectNodes::destroyExec(cudaGraphExec_t Exec) {
  const std::lock_guard Lock(Mutex);
  Execs.erase(Exec);
}

void DirectNodes::destroyNode(cudaGraphNode_t Node) {
  const std::lock_guard Lock(Mutex);
  for (auto Each = Execs.begin(); Each != Execs.end();)
    Each = Each->second.Nodes.count(Node) ? restore(Each) : std::next(Each);
}

bool DirectNodes::takeOverGraph(cudaGraph_t Graph) {
  const std::lock_guard Lock(Mutex);
  const auto Entry = Sources.extract(Graph);
  if (!Entry || Entry.mapped().use_count() == 1)
    return false;
  Entry.mapped()->IsOurs = true;
  return true;
}

// The program has given a node of an executable graph another launch.
void DirectNodes::afterLaunch(const LaunchEvent &L, cudaError_t Result) {
  if (!L.Request.Exec || Result != cudaSuccess)
    return;
  const std::lock_guard Lock(Mutex);
  if (const auto Found = Execs.find(L.Request.Exec); Found != Execs.end())
    if (const auto Old = Found->second.Nodes.extract(L.Request.Node))
      Found->second.DirectCount -= Old.mapped().IsDirect;
}

void DirectNodes::onDeviceEnd(Device &D, DeviceEnd Why) {
  if (Why != DeviceEnd::Reset)
    return;
  const auto HasNodeThere = [&D](const auto &Nodes) {
    return std::any_of(Nodes.begin(), Nodes.end(), [&D](const auto &Each) {
      return Each.second.Context == D.id().Serial;
    });
  };
  const std::lock_guard Lock(Mutex);
  for (auto Each = Execs.begin(); Each != Execs.end();)
    Each =
        HasNodeThere(Each->second.Nodes) ? Execs.erase(Each) : std::next(Each);
  for (auto Each = Sources.begin(); Each != Sources.end();)
    Each = HasNodeThere(Each->second->Nodes) ? Sources.erase(Each)
                                             : std::next(Each);
}
