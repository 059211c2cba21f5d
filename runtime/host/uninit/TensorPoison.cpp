#include "runtime/host/uninit/TensorPoison.h"

#include "runtime/host/support/PythonFrames.h"

using namespace cudasan;

namespace {
// What a thread has done since its last launch.
struct SinceLaunch {
  struct Tensor {
    uint64_t Begin, Size, Key;
  };

  const KernelInfo *Kernel;
  std::array<Tensor, 16> Latest;
  size_t Count;
};
} // namespace

static thread_local SinceLaunch Recent;

// A site is a line and a size. Backward passes have no line, so the kernel
// before the allocation tells their sites apart.
static uint64_t keyOfSite(StackTrace Where, uint64_t Size) {
  const void *Line = Where;
  if (python::isPresent())
    Line = Where->PythonFrames.empty() ? nullptr : Where->PythonFrames.front();
  constexpr uint64_t Odd = 0x9E3779B97F4A7C15;
  return (uintptr_t(Line) * Odd + uintptr_t(Recent.Kernel)) * Odd + Size;
}

bool TensorPoison::isDue(uint64_t Key) {
  constexpr uint64_t FirstTensors = 8, Period = 256;
  constexpr size_t MostSites = 1 << 20;
  const std::lock_guard Lock(SiteMutex);
  if (Sites.size() == MostSites)
    Sites.clear();
  Site &S = Sites[Key];
  const uint64_t Number = S.Tensors++;
  // A captured fill is repeated at each replay.
  return S.FeedsChecks ||
         (IsCapturing ? Number == 0
                      : Number < FirstTensors || Number % Period == 0);
}

void TensorPoison::handOut(Span Tensor, StackTrace Where,
                           FunctionRef<cudaStream_t()> FindStream) {
  if (!Uninit.isEnabled() || Tensor.Size == 0)
    return;
  const uint64_t Key = keyOfSite(Where, Tensor.Size);
  Recent.Latest[Recent.Count++ % Recent.Latest.size()] = {Tensor.address(),
                                                          Tensor.Size, Key};
  if (isDue(Key))
    poison(Tensor, FindStream());
}

void TensorPoison::poison(Span Tensor, cudaStream_t Stream) {
  const uint64_t Begin = Tensor.address(), End = Begin + Tensor.Size;
  const std::optional<Allocation> A = Registry.find(Begin);
  const std::shared_ptr<Device> Owner = Registry.currentDevice();
  const std::optional<StreamInfo> S = Registry.backend().describeStream(Stream);
  if (!A || !A->Marks || !A->Marks->IsOnDevice || !Owner ||
      Owner->id().Serial != A->Owner || !S ||
      S->Context != Owner->id().Handle ||
      (!S->Capture && Owner->pollers().mayFillDevice(&*S)) ||
      !UninitTracker::poisonInStream(*Owner, Begin, Tensor.Size, *S))
    return;
  Fill Latest = {End, *S, Owner->id().Serial,
                 Owner->context().recordEvent(Stream)};
  const std::lock_guard Lock(FillMutex);
  auto Next = Fills.lower_bound(Begin);
  if (Next != Fills.begin() && std::prev(Next)->second.End > Begin)
    --Next;
  Fills.erase(Next, Fills.lower_bound(End));
  constexpr size_t FewFills = 64;
  if (Fills.size() > 2 * FillsAtLastSweep + FewFills ||
      (!Fills.empty() && OnlyStream != Stream && OnlyStream))
    sweep([this](const Fill &F) { return isOver(F); });
  OnlyStream = Fills.empty() || OnlyStream == Stream ? Stream : nullptr;
  Fills.emplace(Begin, std::move(Latest));
  HasFills = true;
}

// The event of an ended context must not be asked.
bool TensorPoison::isOver(const Fill &F) {
  return !Registry.findDevice(F.Context) ||
         (!F.In.Capture && F.Done->isReached(/*Waits=*/false));
}

void TensorPoison::sweep(FunctionRef<bool(const Fill &)> IsDropped) {
  for (auto Each = Fills.begin(); Each != Fills.end();)
    Each = IsDropped(Each->second) ? Fills.erase(Each) : std::next(Each);
  FillsAtLastSweep = Fills.size();
  HasFills = !Fills.empty();
}

void TensorPoison::awaitFill(uint64_t Address, cudaStream_t Stream) {
  const std::lock_guard Lock(FillMutex);
  const auto After = Fills.upper_bound(Address);
  if (After == Fills.begin() || std::prev(After)->second.End <= Address)
    return;
  const Fill &F = std::prev(After)->second;
  if (isOver(F)) {
    Fills.erase(std::prev(After));
    HasFills = !Fills.empty();
    return;
  }
  if (Stream == F.In.Handle && Stream != cudaStreamPerThread)
    return;
  // A capture can wait only for its own work. A replay comes later in any case.
  if (const std::optional<StreamInfo> S =
          Registry.backend().describeStream(Stream);
      S && S->Capture == F.In.Capture)
    F.Done->holdUp(Stream);
}

void TensorPoison::beforeLaunch(const LaunchEvent &L) {
  const size_t Fresh =
      std::min(std::exchange(Recent.Count, 0), Recent.Latest.size());
  Recent.Kernel = L.Info;
  if (Fresh && L.Info && L.Info->Stores)
    L.forEachPointer([&](uint64_t Pointer) {
      for (size_t I = 0; I < Fresh; ++I)
        if (const SinceLaunch::Tensor &T = Recent.Latest[I];
            Pointer - T.Begin < T.Size) {
          const std::lock_guard Lock(SiteMutex);
          Sites[T.Key].FeedsChecks = true;
        }
    });
  if (needsWaits(L.Request.Stream))
    L.forEachPointer(
        [&](uint64_t Pointer) { awaitFill(Pointer, L.Request.Stream); });
}

void TensorPoison::beforeCopy(const Transfer &T, const CopyCall &Call) {
  if (needsWaits(Call.Stream))
    awaitFill(T.To.address(), Call.Stream);
}

// While all fills are in one stream, its own work has nothing to wait for.
bool TensorPoison::needsWaits(cudaStream_t Stream) const {
  return Stream && HasFills &&
         (Stream != OnlyStream || Stream == cudaStreamPerThread);
}

// The fills of a capture have no events outside it.
void TensorPoison::onCaptureEnd() {
  IsCapturing = false;
  const std::lock_guard Lock(FillMutex);
  sweep([](const Fill &F) { return F.In.Capture != 0; });
}
