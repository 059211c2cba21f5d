// Spreads a grid's blocks over OS threads. The launching thread takes part, so
// a grid makes progress whatever other grids are doing.

#include "runtime/cpu/simt/Launch.h"

#include "runtime/cpu/simt/Block.h"
#include "runtime/cpu/simt/Faults.h"
#include "runtime/cpu/simt/Messages.h"
#include "runtime/cpu/simt/ThreadPool.h"

#include <algorithm>
#include <cfenv>
#include <vector>

namespace cudasan::cpu::simt {

// How far widen goes. It bounds the memory of a grid whose blocks all spin.
constexpr uint64_t MaxResidentThreads = 1 << 16;
constexpr uint64_t MaxResidentBlocks = 512;

namespace {
// Objects that are kept for the next launch. They are never destroyed, since
// static destructors may still launch kernels.
template <class T> class Spares {
public:
  static Spares &get() {
    static auto *const Instance = new Spares;
    return *Instance;
  }
  // Returns null if there is none.
  T *take() {
    const std::lock_guard Guard(Lock);
    if (Objects.empty())
      return nullptr;
    T *Result = Objects.back();
    Objects.pop_back();
    return Result;
  }
  void give(T *Object) {
    const std::lock_guard Guard(Lock);
    Objects.push_back(Object);
  }

private:
  std::mutex Lock;
  std::vector<T *> Objects;
};
} // namespace

// It has a page to itself, because the sanitizer remembers by page which
// untracked memory kernels may touch.
static Launch::GridWorkspace *takeWorkspace() {
  auto *Workspace = Spares<Launch::GridWorkspace>::get().take();
  void *Memory = Workspace;
  if (!Memory)
    Memory = reserveMemory(sizeof(*Workspace));
  return new (Memory) Launch::GridWorkspace{sizeof(*Workspace), 0};
}

static uint64_t nextGridId() {
  static std::atomic<uint64_t> Last = 0;
  return ++Last;
}

Launch::Launch(const Grid &G, DeviceServices &Device)
    : G(G), Device(Device), Id(nextGridId()),
      BlockCount(uint64_t(G.GridSize.X) * G.GridSize.Y * G.GridSize.Z) {}

std::optional<abi::Index3> Launch::takeBlock() {
  const uint64_t Number = NextBlock.fetch_add(1, std::memory_order_relaxed);
  if (Number >= BlockCount || hasFailed())
    return std::nullopt;
  if (Number < G.GridSize.X)
    return abi::Index3{uint32_t(Number), 0, 0};
  const uint64_t Row = Number / G.GridSize.X;
  return abi::Index3{uint32_t(Number % G.GridSize.X),
                     uint32_t(Row % G.GridSize.Y),
                     uint32_t(Row / G.GridSize.Y)};
}

bool Launch::fail(GridOutcome Why) {
  GridOutcome Expected = GridOutcome::Done;
  return Outcome.compare_exchange_strong(Expected, Why);
}

void Launch::work() {
  Block *Runner = Spares<Block>::get().take();
  if (!Runner)
    Runner = new Block;
  // The host's rounding mode, traps and flushing to zero are not the kernel's.
  std::fenv_t HostEnvironment;
  std::fegetenv(&HostEnvironment);
  std::fesetenv(FE_DFL_ENV);
  {
    const FaultScope Faults(Runner->signalStack());
    Runner->runBlocksOf(*this);
  }
  std::fesetenv(&HostEnvironment);
  Spares<Block>::get().give(Runner);
  --Workers;
}

void Launch::addWorkers(uint64_t Count) {
  Workers += int(Count);
  for (uint64_t I = 0; I < Count; ++I) {
    runOnAnotherThread([Self = shared_from_this()] {
      std::unique_lock Guard(Self->Lock);
      // A short grid does not wait for threads that are slow to wake.
      if (Self->IsOver)
        return;
      ++Self->StartedWorkers;
      Guard.unlock();
      Self->work();
      Guard.lock();
      --Self->StartedWorkers;
      Self->WorkerLeft.notify_one();
    });
  }
}

void Launch::widen(uint64_t SeenProgress) {
  const std::lock_guard Guard(Lock);
  const uint64_t Current = Workers;
  const uint64_t Limit =
      std::min(MaxResidentBlocks, MaxResidentThreads / blockThreads());
  if (progress() != SeenProgress || SeenProgress >= BlockCount ||
      Current >= Limit || Current > StartedWorkers + 1)
    return;
  addWorkers(std::min({Current, Limit - Current, BlockCount - SeenProgress}));
}

GridOutcome Launch::run() {
  if (BlockCount == 0 || blockThreads() == 0)
    return GridOutcome::Done;
  if (blockThreads() > MaxBlockThreads)
    fatal("a block of " + describe(*G.Kernel) + " has too many threads");
  if (G.IsCooperative)
    Workspace = takeWorkspace();
  const uint64_t Cores = G.Kernel->RunsBlocksInOrder ? 1 : usableCores();
  const uint64_t Width = G.IsCooperative ? BlockCount : Cores;
  addWorkers(std::min(Width, BlockCount) - 1);
  work();

  std::unique_lock Guard(Lock);
  WorkerLeft.wait(Guard, [&] { return StartedWorkers == 0; });
  IsOver = true;
  if (Workspace)
    Spares<GridWorkspace>::get().give(Workspace);
  return Outcome;
}

} // namespace cudasan::cpu::simt

cudasan::cpu::GridOutcome cudasan::cpu::runGrid(const Grid &G,
                                                DeviceServices &Device) {
  return std::make_shared<simt::Launch>(G, Device)->run();
}
