#include "runtime/host/direct/DirectLauncher.h"

#include "runtime/host/support/Output.h"

#include <utility>

using namespace cudasan;

namespace {
// Guarded by the device's lock.
struct UnloadedCopies final : DeviceAttachment {
  // Each copy comes with its kernel's KernelInfo::Unloads.
  std::vector<std::pair<DirectCopy *, uint64_t>> Copies;
};
} // namespace

void DirectLauncher::afterModuleBind(Device &D, KernelInfo &Info) {
  std::string Bytes(Info.PlanVariable.Size, 0);
  // A debugger's user expects the kernel under its own name.
  if (Bytes.empty() || !options().DirectLaunch || mayStopThreads() ||
      !D.context().read(Info.PlanVariable.Address, Bytes.data(), Bytes.size()))
    return;
  std::optional<direct::Plan> Obligations = direct::Plan::parse(Bytes);
  std::unique_ptr<DirectCopy> Copy =
      D.context().findDirectCopy(Info.Handle, Info.Symbol + abi::DirectSuffix);
  if (!Obligations || !Copy)
    return;
  auto *Unloaded = D.features().find<UnloadedCopies>();
  if (!Unloaded)
    Unloaded = &D.features().attach(std::make_unique<UnloadedCopies>());
  Unloaded->Copies.emplace_back(Copy.get(), Info.Unloads);
  Info.Features.attach(std::make_unique<direct::DirectKernel>(
      std::move(*Obligations), std::move(Copy)));
}

// Loading needs an idle device, so it waits until no poller is running. Until
// its copy is loaded, the kernel itself is launched.
void DirectLauncher::onKernelUse(Device &D, const KernelInfo &) {
  auto *Unloaded = D.features().find<UnloadedCopies>();
  if (!Unloaded || Unloaded->Copies.empty() || D.pollers().hasAny())
    return;
  // If a library has been unloaded since, the copy may have gone with it.
  for (const auto &[Copy, UnloadsThen] : std::exchange(Unloaded->Copies, {}))
    if (UnloadsThen == countUnloads())
      Copy->load();
}

bool DirectLauncher::tryLaunch(const LaunchEvent &L, uint32_t Digest,
                               const direct::LaunchMemory &Memory) {
  const KernelInfo &Info = *L.Info;
  const LaunchRequest &R = L.Request;
  const auto Refuse = [&Info](std::string_view Why) {
    direct::explainRefusal(Info, Why);
    return false;
  };
  auto *Direct = Info.Features.find<direct::DirectKernel>();
  if (!Direct)
    return Refuse("it has no copy to launch");
  if (!R.DynamicSharedSize || !R.Arguments)
    return Refuse("it is cooperative, or has launch attributes");
  if (!L.Queue)
    return Refuse("it is captured, or fails");
  const auto Start = [&R](DirectCopy &Copy, void **Arguments) {
    const auto &[Grid, Block] = R.Shape;
    return Copy.launch({Grid[0], Grid[1], Grid[2]},
                       {Block[0], Block[1], Block[2]}, Arguments,
                       *R.DynamicSharedSize, R.Stream);
  };
  const std::string Obstacle = Direct->launch(
      {R.Shape.GridSize, R.Shape.BlockSize, *R.DynamicSharedSize, R.Arguments},
      Info.ParameterSizes.size(), Digest, Memory, Start);
  if (!Obstacle.empty())
    return Refuse(Obstacle);
  ++DirectLaunches;
  return true;
}

void DirectLauncher::onExit() {
  if (options().Verbosity && DirectLaunches)
    note(std::to_string(DirectLaunches) + " of the launches were direct");
}
