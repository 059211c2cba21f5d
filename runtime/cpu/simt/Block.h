// Runs blocks, one at a time, on the calling OS thread. It owns what a block
// needs: the shared window and the stacks. It may serve another OS thread once
// runBlocksOf has returned.

#ifndef CUDASAN_CPU_SIMT_BLOCK_H
#define CUDASAN_CPU_SIMT_BLOCK_H

#include "runtime/cpu/simt/Launch.h"
#include "runtime/cpu/simt/Rendezvous.h"
#include "runtime/cpu/simt/SpinWatch.h"
#include "runtime/cpu/simt/Stacks.h"

#include <boost/context/detail/fcontext.hpp>

namespace cudasan::cpu::simt {

class Block {
public:
  Block();

  // Returns when the launch has no more blocks to give.
  void runBlocksOf(Launch &L);

  // The block whose thread is calling, or null outside kernels.
  static Block *running() { return Running; }

  Launch &launch() const { return *Owner; }
  const Stack &signalStack() const { return SignalStack; }

  // The rest is for the running thread; see runtime/abi/Cpu.h.
  const abi::WarpValues *exchange(uint32_t Mask, uint64_t Value,
                                  const char *Site);
  uint32_t converge(const char *Site);
  abi::BarrierResult barrier(uint32_t Id, uint32_t ThreadCount, bool Predicate,
                             bool Waits, const char *Site);
  void poll(const char *Site);
  void pollAt(const void *Address, const char *Site);
  void pollVolatile(const void *Address, const char *Site);
  [[noreturn]] void exitThread();
  // Drops all of the block's threads, and tells the other blocks to stop.
  [[noreturn]] void failGrid(GridOutcome Why);
  [[noreturn]] void reportStackOverflow() const;

  // "thread (0,0,0) of block (0,0,0) in kernel()"
  std::string describeRunningThread() const;

private:
  using Context = boost::context::detail::fcontext_t;

  // Since the thread last yielded.
  struct PollState {
    uint64_t Count;
    uint64_t ValueHash;
  };

  // A thread that has started and is not running.
  struct Suspended {
    Context Registers;
    Stack OwnStack;
    abi::Index3 Index;
    PollState Polls;
    // Where it last yielded, and a hash of its state then.
    const char *YieldSite;
    uint64_t Fingerprint;
  };

  void runBlock(abi::Index3 Index);
  static void fiberMain(boost::context::detail::transfer_t From);
  void startThreads();
  [[noreturn]] void endFiber();
  void suspend();
  bool isShared(const void *Address) const;
  void countPoll(const char *Site);
  void keepInStep(const char *Site);
  void spillAndYield(const char *Site);
  void yield(const char *Site);
  void watchSpin(bool Repeats, const char *Site);
  uint64_t hashSharedMemory() const;
  Context pickNext();
  Context startFiber();
  Context resume(uint32_t Rank);
  void useStack(const Stack &S);
  void jump(Context To, Context *Save);
  [[noreturn]] void reportDeadlock();

  static inline
      __attribute__((tls_model("initial-exec"))) thread_local Block *Running =
          nullptr;

  Launch *Owner = nullptr;
  uint32_t ThreadCount = 0;
  uint32_t NextRank = 0;
  abi::Index3 NextIndex = {};
  PollState Polls = {};
  uint32_t Switches = 0;
  // How many yields in a row found their thread as it was the time before.
  uint64_t RepeatedYields = 0;
  uint64_t NextIdleRound = 0;
  // Whether, since the last idle round, threads have only polled shared memory.
  bool IsSelfContained = false;
  const char *LastSharedPoll = nullptr;
  Stack CurrentStack = {};
  // Where runBlock waits.
  Context Home = nullptr;

  char *const SharedWindow;
  const Stack SignalStack;
  StackPool Stacks;
  SpinWatch Watch;
  RankQueue Yielded;
  std::array<Suspended, MaxBlockThreads> Threads;
  Rendezvous Meetings;
};

} // namespace cudasan::cpu::simt

#endif // CUDASAN_CPU_SIMT_BLOCK_H
