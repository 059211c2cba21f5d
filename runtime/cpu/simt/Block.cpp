// Schedules a block's threads.
//
// A fiber runs one thread after another. When a thread has to wait it keeps the
// fiber, and a new one carries on, so a kernel that never waits never switches.
// Released threads run first, then new ones, then those that yielded.
//
// It uses Boost.Context's lowest layer because the higher ones unwind a fiber
// that is dropped, and device code cannot be unwound.

#include "runtime/cpu/simt/Block.h"

#include "runtime/cpu/simt/Messages.h"

#include <algorithm>
#include <cstring>

namespace cudasan::cpu::simt {

namespace fcontext = boost::context::detail;

// Released threads can release each other for ever, so now and then the others
// go first.
constexpr uint32_t SwitchesPerFairTurn = 4096;
constexpr size_t SignalStackSize = 256 << 10;

static Stack makeSignalStack() {
  char *Memory = reserveMemory(SignalStackSize);
  return {Memory, Memory + SignalStackSize, false};
}

Block::Block()
    : SharedWindow(reserveMemory(abi::SharedWindowSize)),
      SignalStack(makeSignalStack()) {}

void Block::runBlocksOf(Launch &L) {
  const Grid &G = L.grid();
  Owner = &L;
  ThreadCount = L.blockThreads();
  Stacks.reset(stackSizeFor(G.StackLimit));

  abi::CpuThread &Self = __cudasan_cpu_thread;
  Self.BlockSize = G.BlockSize;
  Self.GridSize = G.GridSize;
  Self.DynamicSharedSize = G.DynamicSharedSize;
  Self.StaticSharedSize = G.Kernel->StaticSharedSize;
  Self.MultiprocessorCount = G.Multiprocessors;
  Self.GridId = L.id();
  Self.GridWorkspace = L.workspaceAddress();
  Self.SharedWindow = SharedWindow;
  while (const std::optional<abi::Index3> Index = L.takeBlock())
    runBlock(*Index);
}

void Block::runBlock(abi::Index3 Index) {
  __cudasan_cpu_thread.Block = Index;
  __cudasan_cpu_thread.Multiprocessor =
      (Index.X + Index.Y + Index.Z) % Owner->grid().Multiprocessors;
  // Cooperative groups keep barriers in the reserved part, and expect zeros.
  std::memset(SharedWindow, 0, abi::DynamicSharedOffset);
  Meetings.reset(ThreadCount);
  Yielded.clear();
  NextRank = Switches = 0;
  RepeatedYields = NextIdleRound = 0;
  NextIndex = {};

  Running = this;
  jump(startFiber(), &Home);
  Running = nullptr;
  Watch.reset(*Owner);
}

// A fiber's registers are known only once it has left, so the one that it jumps
// to stores them.
static void saveOrigin(fcontext::transfer_t From) {
  if (From.data)
    *static_cast<fcontext::fcontext_t *>(From.data) = From.fctx;
}

void Block::jump(Context To, Context *Save) {
  saveOrigin(fcontext::jump_fcontext(To, Save));
}

void Block::useStack(const Stack &S) {
  CurrentStack = S;
  __cudasan_cpu_thread.StackBegin = S.Begin;
  __cudasan_cpu_thread.StackEnd = S.End;
}

Block::Context Block::startFiber() {
  useStack(Stacks.acquire());
  return fcontext::make_fcontext(
      CurrentStack.End, CurrentStack.End - CurrentStack.Begin, fiberMain);
}

void Block::fiberMain(fcontext::transfer_t From) {
  saveOrigin(From);
  Running->startThreads();
  Running->endFiber();
}

void Block::startThreads() {
  const Grid &G = Owner->grid();
  abi::CpuThread &Self = __cudasan_cpu_thread;
  do {
    const uint32_t Rank = NextRank++;
    Self.Rank = Rank;
    // By member: one wide load would stall on the narrow store below.
    Self.Thread.X = NextIndex.X++;
    Self.Thread.Y = NextIndex.Y;
    Self.Thread.Z = NextIndex.Z;
    if (NextIndex.X == G.BlockSize.X) {
      NextIndex.X = 0;
      if (++NextIndex.Y == G.BlockSize.Y) {
        NextIndex.Y = 0;
        ++NextIndex.Z;
      }
    }
    Polls = {};
    G.Kernel->Entry(G.Arguments);
    Meetings.exit(Rank);
  } while (NextRank < ThreadCount && Meetings.released().empty());
}

Block::Context Block::resume(uint32_t Rank) {
  const Suspended &T = Threads[Rank];
  __cudasan_cpu_thread.Rank = Rank;
  __cudasan_cpu_thread.Thread = T.Index;
  Polls = T.Polls;
  useStack(T.OwnStack);
  return T.Registers;
}

// Makes the chosen thread the running one, and returns where it goes on.
Block::Context Block::pickNext() {
  if (!CurrentStack.GuardFaults && CurrentStack.hasOverflowed())
    reportStackOverflow();
  if (Owner->hasFailed())
    return Home;
  RankQueue &Released = Meetings.released();
  if (++Switches % SwitchesPerFairTurn != 0 && !Released.empty())
    return resume(Released.pop());
  if (NextRank < ThreadCount)
    return startFiber();
  if (!Yielded.empty())
    return resume(Yielded.pop());
  if (Meetings.allExited())
    return Home;
  if (Released.empty() && !Meetings.releaseAbandonedBarrier())
    reportDeadlock();
  return resume(Released.pop());
}

void Block::endFiber() {
  const Stack Finished = CurrentStack;
  Context Next = pickNext();
  Stacks.release(Finished);
  jump(Next, nullptr);
  __builtin_unreachable();
}

void Block::suspend() {
  Suspended &T = Threads[__cudasan_cpu_thread.Rank];
  T.OwnStack = CurrentStack;
  T.Index = __cudasan_cpu_thread.Thread;
  T.Polls = Polls;
  // It stays null if this thread is picked again.
  T.Registers = nullptr;
  if (Context Next = pickNext())
    jump(Next, &T.Registers);
}

const abi::WarpValues *Block::exchange(uint32_t Mask, uint64_t Value,
                                       const char *Site) {
  const uint32_t Rank = __cudasan_cpu_thread.Rank;
  IsSelfContained = false;
  Meetings.exchange(Rank, Mask, Value, Site);
  suspend();
  return Meetings.exchanged(Rank);
}

uint32_t Block::converge(const char *Site) {
  const uint32_t Rank = __cudasan_cpu_thread.Rank;
  IsSelfContained = false;
  Meetings.converge(Rank, Site);
  suspend();
  return Meetings.convergedLanes(Rank);
}

abi::BarrierResult Block::barrier(uint32_t Id, uint32_t Count, bool Predicate,
                                  bool Waits, const char *Site) {
  if (Id >= BarrierCount)
    fatal(describeRunningThread() + " uses barrier " + std::to_string(Id) +
          atSite(Site) + ", but a block has only barriers 0 to 15");
  const uint32_t Rank = __cudasan_cpu_thread.Rank;
  IsSelfContained = false;
  Meetings.arrive(Rank, Id, Count, Predicate, Waits, Site);
  suspend();
  return Waits ? Meetings.barrierResult(Rank) : abi::BarrierResult{};
}

void Block::exitThread() {
  Meetings.exit(__cudasan_cpu_thread.Rank);
  endFiber();
}

void Block::failGrid(GridOutcome Why) {
  Owner->fail(Why);
  jump(Home, nullptr);
  __builtin_unreachable();
}

std::string Block::describeRunningThread() const {
  return "thread " + describe(__cudasan_cpu_thread.Thread) + " of block " +
         describe(__cudasan_cpu_thread.Block) + " in " +
         describe(*Owner->grid().Kernel);
}

void Block::reportStackOverflow() const {
  fatal("stack overflow in " + describeRunningThread() + ": its " +
        std::to_string((CurrentStack.End - CurrentStack.Begin) >> 10) +
        " KiB are used up; cudaLimitStackSize raises the limit");
}

void Block::reportDeadlock() {
  std::vector<bool> Spins(ThreadCount);
  while (!Yielded.empty())
    Spins[Yielded.pop()] = true;

  struct Group {
    std::string Wait;
    abi::Index3 First;
    uint32_t Count;
  };
  std::vector<Group> Groups;
  for (uint32_t Rank = 0; Rank < ThreadCount; ++Rank) {
    if (Meetings.hasExited(Rank))
      continue;
    const std::string Wait = Spins[Rank] ? "in a loop on shared memory" +
                                               atSite(Threads[Rank].YieldSite)
                                         : Meetings.describeWait(Rank);
    const auto Same =
        std::find_if(Groups.begin(), Groups.end(),
                     [&](const Group &G) { return G.Wait == Wait; });
    if (Same == Groups.end())
      Groups.push_back({Wait, Threads[Rank].Index, 1});
    else
      ++Same->Count;
  }

  std::string Text = "deadlock in block " +
                     describe(__cudasan_cpu_thread.Block) + " of " +
                     describe(*Owner->grid().Kernel);
  for (const Group &G : Groups) {
    Text += "\n    thread " + describe(G.First);
    Text += G.Count == 1
                ? " waits "
                : " and " + std::to_string(G.Count - 1) + " more wait ";
    Text += G.Wait;
  }
  fatal(Text);
}

} // namespace cudasan::cpu::simt
