#include "runtime/host/direct/DirectNodes.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/Visibility.h"

#include <algorithm>
#include <utility>

using namespace cudasan;

// A graph that runs once would not repay the work.
constexpr uint64_t FirstDirectReplay = 2;

bool DirectNodes::Assumption::operator<(const Assumption &Other) const {
  return std::tie(Pointer, IsCaptured, Bounds.Begin, Bounds.End) <
         std::tie(Other.Pointer, Other.IsCaptured, Other.Bounds.Begin,
                  Other.Bounds.End);
}

void DirectNodes::noteCaptured(const LaunchEvent &L, CapturedBounds Bounds) {
  // An unseen call could destroy the graph.
  if (!SeesWholeProcess || !L.Info->Features.find<direct::DirectKernel>())
    return;
  const auto [Graph, Handle] = Cuda.lastCaptured(L.Request.Stream);
  if (!Handle)
    return;
  const std::lock_guard Lock(Mutex);
  Sources[Graph][Handle] = {L.Info, L.On->id().Serial, std::move(Bounds)};
  HasAny = true;
}

void DirectNodes::instantiate(cudaGraphExec_t Exec, cudaGraph_t Graph,
                              const GraphListing &Listing) {
  const std::lock_guard Lock(Mutex);
  const auto From = Sources.find(Graph);
  if (From == Sources.end())
    return;
  Executable New = {Graphs.keep(Graph), {}, {}};
  for (const auto &[Handle, Captured] : From->second) {
    // The program may have changed the node since its capture.
    const std::optional<KernelNode> Now =
        Listing.Kernels.count(Handle) ? Cuda.describeReplaceableNode(Handle)
                                      : std::nullopt;
    if (!Now || Now->Kernel != Captured.Info->Handle)
      continue;
    New.Nodes.emplace(Handle,
                      Node{Captured, {*Now, Captured.Info->ParameterSizes}});
  }
  if (!New.Nodes.empty())
    Execs[Exec] = std::move(New);
}

bool DirectNodes::substitute(cudaGraphExec_t Exec, cudaGraphNode_t Handle,
                             Node &N, const ReplayMemory &Memory,
                             Executable &E) {
  std::set<Assumption> Own;
  const auto FindAndNote = [&](uint64_t Pointer) {
    const auto Captured = N.Bounds.find(Pointer);
    const bool IsCaptured = Captured != N.Bounds.end();
    const std::optional<abi::ShadowEntry> Bounds =
        Memory.FindBounds(Pointer, IsCaptured ? &Captured->second : nullptr);
    if (Bounds)
      Own.insert({Pointer, IsCaptured, *Bounds});
    return Bounds;
  };
  const auto FindScanState = [&](uint64_t Pointer) {
    const uint64_t State = Memory.FindScanState(Pointer);
    if (State)
      E.ScanStates[Pointer] = State;
    return State;
  };
  KernelNode Copy = N.Launch.get();
  const auto SetNode = [&](KernelCopy &Code, void **Arguments) {
    Copy.Kernel = Code.prepare(Copy.Block, Copy.Shared);
    Copy.Arguments = Arguments;
    return Copy.Kernel && Cuda.setNode(Exec, Handle, Copy);
  };
  const direct::LaunchFacts Facts = {{Copy.Grid.x, Copy.Grid.y, Copy.Grid.z},
                                     {Copy.Block.x, Copy.Block.y, Copy.Block.z},
                                     Copy.Shared,
                                     Copy.Arguments};
  // The graph has nodes that enter the kernel's view.
  const std::string Obstacle =
      N.Info->Features.find<direct::DirectKernel>()->launch(
          Facts, N.Info->ParameterSizes.size(),
          digestLaunch(*N.Info, Facts.Arguments),
          {FindAndNote, [] {}, {FindScanState, 0, /*HasRun=*/!N.WasDisabled}},
          SetNode);
  if (Obstacle.empty())
    E.Assumptions.merge(Own);
  else
    direct::explainRefusal(*N.Info, Obstacle);
  return Obstacle.empty();
}

void DirectNodes::putBack(cudaGraphExec_t Exec, Executable &E) {
  for (auto &[Handle, N] : E.Nodes)
    if (std::exchange(N.IsDirect, false) &&
        !Cuda.setNode(Exec, Handle, N.Launch.get()))
      warn("CUDA refused to put a kernel back in its graph, so a use after "
           "free there goes unseen");
  E.Assumptions.clear();
  E.ScanStates.clear();
  E.Replays = E.DirectCount = 0;
}

DirectNodes::Executables::iterator
DirectNodes::restore(Executables::iterator Exec) {
  putBack(Exec->first, Exec->second);
  return Execs.erase(Exec);
}

bool DirectNodes::isCurrent(const Executable &E, const ReplayMemory &Memory) {
  for (const Assumption &A : E.Assumptions)
    if (const std::optional<abi::ShadowEntry> Now =
            Memory.FindBounds(A.Pointer, A.IsCaptured ? &A.Bounds : nullptr);
        !Now || Now->Begin != A.Bounds.Begin || Now->End != A.Bounds.End)
      return false;
  // Another allocation may have the same bounds.
  return std::all_of(E.ScanStates.begin(), E.ScanStates.end(),
                     [&Memory](const auto &Given) {
                       return Memory.FindScanState(Given.first) == Given.second;
                     });
}

size_t DirectNodes::prepareReplay(cudaGraphExec_t Exec, const Device &On,
                                  const ReplayMemory &Memory) {
  if (!HasAny)
    return 0;
  const std::lock_guard Lock(Mutex);
  const auto Found = Execs.find(Exec);
  if (Found == Execs.end())
    return 0;
  Executable &E = Found->second;
  if (!isCurrent(E, Memory)) {
    restore(Found);
    return 0;
  }
  if (++E.Replays == FirstDirectReplay)
    for (auto &[Handle, N] : E.Nodes) {
      N.IsDirect =
          N.Context == On.id().Serial && substitute(Exec, Handle, N, Memory, E);
      E.DirectCount += N.IsDirect;
    }
  return E.DirectCount;
}

void DirectNodes::restore(cudaGraphExec_t Exec) {
  const std::lock_guard Lock(Mutex);
  if (const auto Found = Execs.find(Exec); Found != Execs.end())
    restore(Found);
}

void DirectNodes::startOver(cudaGraphExec_t Exec) {
  const std::lock_guard Lock(Mutex);
  if (const auto Found = Execs.find(Exec); Found != Execs.end())
    putBack(Exec, Found->second);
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

void DirectNodes::destroyGraph(cudaGraph_t Graph) {
  const std::lock_guard Lock(Mutex);
  Sources.erase(Graph);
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

void DirectNodes::onGraphNodeEnable(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                                    bool IsEnabled) {
  const std::lock_guard Lock(Mutex);
  if (const auto Found = Execs.find(Exec); Found != Execs.end())
    if (const auto Own = Found->second.Nodes.find(Node);
        Own != Found->second.Nodes.end())
      Own->second.WasDisabled |= !IsEnabled;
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
    Each = HasNodeThere(Each->second) ? Sources.erase(Each) : std::next(Each);
}
