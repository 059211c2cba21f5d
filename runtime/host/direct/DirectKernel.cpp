#include "runtime/host/direct/DirectKernel.h"

#include "runtime/host/support/Output.h"
#include "runtime/host/support/StackTrace.h"

#include <algorithm>

using namespace cudasan;
using namespace cudasan::direct;
using abi::ShadowEntry;

constexpr size_t MostKeptProofs = 1024;
// A kernel whose arguments keep changing must not pay more for proofs than they
// save. Credit is in units of Proof::Work. Each launch earns a fraction of a
// microsecond of it, or more if the launch is large.
constexpr int64_t FirstCredit = 100'000, CreditPerLaunch = 4;
constexpr double CreditPerThread = 1e-4;

DirectKernel::DirectKernel(Plan Obligations, std::unique_ptr<KernelCopy> Copy,
                           const abi::ContentsScratch *Scratch)
    : Obligations(std::move(Obligations)), Copy(std::move(Copy)),
      OfFastBody(this->Obligations.Premises, Scratch), Credit(FirstCredit) {
  for (const abi::PlanNode &N : this->Obligations.Nodes)
    if (N.Op == abi::NodeOp::Parameter || N.Op == abi::NodeOp::Pointer)
      Inputs.push_back(N);
}

static std::optional<ShadowEntry> boundsOf(uint64_t Pointer,
                                           const LaunchMemory &Memory) {
  return Pointer ? Memory.FindBounds(Pointer) : ShadowEntry{};
}

const Proof *DirectKernel::findProof(const LaunchFacts &Launch) {
  Key.assign(1, int64_t(Launch.DynamicSharedSize));
  double Threads = 1;
  for (size_t I = 0; I < Launch.GridSize.size(); ++I) {
    Key.insert(Key.end(), {Launch.GridSize[I], Launch.BlockSize[I]});
    Threads *= double(Launch.GridSize[I]) * Launch.BlockSize[I];
  }
  for (const abi::PlanNode &N : Inputs)
    Key.push_back(Launch.read(N));
  const double Earned = CreditPerLaunch + Threads * CreditPerThread;
  Credit = int64_t(std::min<double>(double(Credit) + Earned, FirstCredit));

  if (const auto Found = Proofs.find(Key); Found != Proofs.end())
    return &Found->second;
  if (Credit <= 0)
    return nullptr;
  if (Proofs.size() == MostKeptProofs)
    Proofs.clear();
  const Proof &Made =
      Proofs.emplace(Key, prove(Obligations, Launch)).first->second;
  Credit -= int64_t(Made.Work);
  return &Made;
}

static std::string describeField(abi::ParameterField Field) {
  const std::string Argument =
      "argument " + std::to_string(Field.Parameter + 1);
  return Field.Offset ? "the pointer at byte " + std::to_string(Field.Offset) +
                            " of " + Argument
                      : Argument;
}

static std::string describeUnbounded(abi::ParameterField Field) {
  return describeField(Field) +
         " is not in a live allocation with fixed bounds";
}

static std::string describeFailure(const Plan &Obligations, size_t Index) {
  const abi::PlanStep &Step = Obligations.Steps[Index];
  std::string Subject = "the accesses of a loop";
  if (Step.Kind == abi::StepKind::ClaimInVariable) {
    Subject = "the accesses to a shared or other array of its own";
  } else if (Step.Kind == abi::StepKind::ClaimInAllocation) {
    const abi::PlanNode &Pointer = Obligations.Nodes[Step.Subject];
    Subject = "the accesses through " +
              describeField({Pointer.A, uint32_t(Pointer.Value)});
  }
  return "the host cannot prove " + Subject + " safe";
}

// Returns what stands in the way, or nothing.
std::string DirectKernel::checkObligations(const LaunchFacts &Launch,
                                           const LaunchMemory &Memory) {
  const std::lock_guard Lock(Mutex);
  const Proof *Found = findProof(Launch);
  if (!Found)
    return "its shape or its sizes change too often";
  if (Found->FailedStep)
    return describeFailure(Obligations, *Found->FailedStep);
  for (const Reach &R : Found->Reaches) {
    const uint64_t Pointer = Launch.pointerAt(R.Root);
    const std::optional<ShadowEntry> Bounds = boundsOf(Pointer, Memory);
    if (!Bounds)
      return describeUnbounded(R.Root);
    if (Pointer == 0)
      return describeField(R.Root) + " is null";
    if (Pointer % R.Alignment != 0)
      return describeField(R.Root) + " is not aligned to " +
             std::to_string(R.Alignment) + " bytes";
    const int64_t Low = Bounds->Begin - int64_t(Pointer);
    const int64_t High = Bounds->End - int64_t(Pointer);
    if (R.Low < Low || R.High > High)
      return "it might use bytes " + std::to_string(R.Low) + " to " +
             std::to_string(R.High) + " of " + describeField(R.Root) +
             ", which has " + std::to_string(Low) + " to " +
             std::to_string(High);
  }
  return "";
}

std::string DirectKernel::launch(const LaunchFacts &Launch,
                                 size_t ArgumentCount, uint32_t Digest,
                                 const LaunchMemory &Memory, StartCopy Start) {
  abi::DirectArguments Last = {};
  Last.Context =
      uint64_t(Digest) << abi::ContextDigestShift | abi::ContextIsLaunch;
  for (size_t I = 0; I < Obligations.GivenBounds.size(); ++I) {
    const std::optional<ShadowEntry> Found =
        boundsOf(Launch.pointerAt(Obligations.GivenBounds[I]), Memory);
    if (!Found)
      return describeUnbounded(Obligations.GivenBounds[I]);
    Last.Bounds[I] = *Found;
  }
  if (std::string Obstacle = checkObligations(Launch, Memory);
      !Obstacle.empty())
    return Obstacle;
  Last.MayRunFastBody =
      OfFastBody.mayHold(Launch, Memory.History, Memory.FindBounds, Last);
  std::vector<void *> Arguments(ArgumentCount + 1, &Last);
  std::copy_n(Launch.Arguments, ArgumentCount, Arguments.begin());
  if (Obligations.HasChecks)
    Memory.PrepareLookUps();
  return Start(*Copy, Arguments.data()) ? "" : "CUDA refuses its copy";
}

void direct::explainRefusal(const KernelInfo &Info, std::string_view Why) {
  if (options().Verbosity > 1 && options().DirectLaunch)
    note("a launch of " + launchName(demangle(Info.Symbol)) +
         " is not direct: " + std::string(Why));
}
