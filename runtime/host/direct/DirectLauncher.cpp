#include "runtime/host/direct/DirectLauncher.h"

#include "runtime/host/support/Output.h"

using namespace cudasan;

void DirectLauncher::afterModuleBind(Device &D, KernelInfo &Info) {
  abi::PlanReference Plan = {};
  // A debugger's user expects the kernel under its own name.
  if (!Info.PlanVariable.Address || !options().DirectLaunch ||
      mayStopThreads() ||
      !D.context().read(Info.PlanVariable.Address, &Plan, sizeof Plan))
    return;
  std::string Bytes(Plan.Size, 0);
  if (!D.context().read(Plan.Address, Bytes.data(), Bytes.size()))
    return;
  std::optional<direct::Plan> Obligations = direct::Plan::parse(Bytes);
  if (!Obligations)
    return;
  const std::string Suffix =
      abi::DirectSuffix + (Plan.Digest ? std::to_string(Plan.Digest) : "");
  if (std::unique_ptr<KernelCopy> Copy = D.findCopy(Info, Suffix.c_str()))
    Info.Features.attach(std::make_unique<direct::DirectKernel>(
        std::move(*Obligations), std::move(Copy),
        D.moduleState().Contents.Scratch));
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
    return Refuse(
        "it has no direct copy; large kernels and debug builds get none");
  if (!R.Arguments)
    return Refuse("its arguments are unknown");
  if (!L.Queue)
    return Refuse("its stream is being captured, or is not valid");
  const auto Start = [&R](KernelCopy &Copy, void **Arguments) {
    return Copy.launch(R.grid(), R.block(), Arguments, R.DynamicSharedSize,
                       R.Stream, R.Attributes);
  };
  const std::string Obstacle = Direct->launch(
      {R.Shape.GridSize, R.Shape.BlockSize, R.DynamicSharedSize, R.Arguments},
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
