// The Sanitizer's account of launches: which ran, and whether they faulted.

#include "runtime/host/core/Sanitizer.h"

#include "runtime/common/LaunchBlocking.h"
#include "runtime/host/support/SavedRun.h"
#include "runtime/host/tally/KernelFaults.h"

using namespace cudasan;

void Sanitizer::noteLaunched(const KernelCounts &Kernels, StackTrace Where,
                             const StreamInfo &S, uint64_t Context,
                             cudaError_t Result) {
  const bool HasFaulted = isKernelFault(Result) && areLaunchesBlocking();
  if (HasFaulted)
    Pending.finish(Context, Pending.count());
  if (Result != cudaSuccess && !HasFaulted)
    return Pending.add({}, Where, Context, S);
  Tally.count(Kernels);
  Pending.add(Kernels, Where, Context, S);
}

void Sanitizer::noteInGraph(const LaunchRequest &L, void *Kernel,
                            const KernelRecord &Record) {
  Graphed.addKernel(Kernel, Record);
  if (L.Exec)
    Graphed.setKernel(L.Exec, L.Node, Kernel);
  // Its launches will go unseen, so take it that there is one.
  if (L.Stream && !Graphed.SeesCaptures)
    Tally.count({{&Record, 1}});
  // The saved run must show this process even if the graph never runs.
  else
    saved::launches(0, 0);
}

cudaError_t Sanitizer::launchGraph(cudaGraphExec_t Exec, cudaStream_t Stream,
                                   const RealCall &Real) {
  const std::optional<StreamInfo> S = Known.backend().describeStream(Stream);
  if (!S || S->Capture)
    return Real();
  const std::shared_ptr<Device> Current = Known.currentDevice();
  const uint64_t Context = Current ? Current->id().Serial : 0;
  const Polling Kind = Current && Current->id().Handle == S->Context
                           ? Current->pollers().ofGraphs()
                           : Polling::None;
  Pending.expectLaunch();
  if (Kind != Polling::None)
    Current->pollers().beforeLaunch(Kind, *S);
  const cudaError_t Result = Real();
  if (Kind != Polling::None)
    Current->pollers().afterLaunch(Kind, *S);
  noteLaunched(Graphed.kernelsOf(Exec), captureStack(), *S, Context, Result);
  return Result;
}

// Returns false if the context's fault has been reported already.
bool Sanitizer::markFaulted(std::optional<uint64_t> Context) {
  std::vector<uint64_t> Contexts = {Context.value_or(0)};
  if (!Context)
    for (const std::shared_ptr<Device> &D : Known.allDevices())
      Contexts.push_back(D->id().Serial);
  const size_t Before = FaultedContexts.size();
  FaultedContexts.insert(Contexts.begin(), Contexts.end());
  return FaultedContexts.size() != Before;
}

void Sanitizer::reportKernelFault(cudaError_t Error,
                                  std::optional<uint64_t> Context,
                                  bool IsReturned) {
  if (!isKernelFault(Error))
    return;
  // Another thread that meets the fault must not exit before it is reported.
  const std::lock_guard Reporting(FaultMutex);
  if (!markFaulted(Context))
    return;
  const std::vector<PendingLaunch> Suspects = Pending.takeSuspects(Context);
  // A program that tests its own assertions is correct, and must go on.
  if (!IsReturned || !isTrap(Error))
    Reports.dieUnlessHidden({diagnoseKernelFault(Error, Suspects)});
  else if (saved::isEnabled())
    Reports.reportTrap(diagnoseKernelFault(Error, Suspects));
}

void Sanitizer::observeError(cudaError_t Error) {
  // A check's own report says more than the fault that follows it.
  reportDeviceFaults();
  if (!isKernelFault(Error))
    return;
  const std::optional<ContextId> Id = Known.backend().currentContext();
  reportKernelFault(Error, Id ? std::optional(Id->Serial) : std::nullopt,
                    /*IsReturned=*/true);
}
