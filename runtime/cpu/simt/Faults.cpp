// The signal handler. It may allocate: what it interrupted is device code,
// which holds none of the C library's locks.

#include "runtime/cpu/simt/Faults.h"

#include "runtime/cpu/simt/Block.h"
#include "runtime/cpu/simt/Messages.h"

#include <cstdio>
#include <cstring>

namespace cudasan::cpu::simt {

constexpr int FaultSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
static struct sigaction PreviousActions[NSIG];

static void forward(int Signal, siginfo_t *Info, void *Context) {
  const struct sigaction &Previous = PreviousActions[Signal];
  if (Previous.sa_handler == SIG_DFL || Previous.sa_handler == SIG_IGN) {
    sigaction(Signal, &Previous, nullptr);
    // A real fault happens again on return, where a core dump should show it.
    if (Info->si_code <= 0)
      raise(Signal);
  } else if (Previous.sa_flags & SA_RESETHAND) {
    sigaction(Signal, &Previous, nullptr);
  } else if (Previous.sa_flags & SA_SIGINFO) {
    Previous.sa_sigaction(Signal, Info, Context);
  } else {
    Previous.sa_handler(Signal);
  }
}

static void handleFault(int Signal, siginfo_t *Info, void *Context) {
  Block *Running = Block::running();
  const bool WasSentByProcess = Info->si_code <= 0;
  if (!Running || WasSentByProcess)
    return forward(Signal, Info, Context);
  if (Signal == SIGILL || Signal == SIGFPE)
    fatal(Running->describeRunningThread() +
          " stopped with the signal: " + strsignal(Signal));

  const auto Address = reinterpret_cast<uintptr_t>(Info->si_addr);
  const auto StackBegin =
      reinterpret_cast<uintptr_t>(__cudasan_cpu_thread.StackBegin);
  if (StackBegin - Address <= Stack::GuardSize)
    Running->reportStackOverflow();
  if (Running->launch().fail(GridOutcome::IllegalAddress)) {
    char Where[sizeof(" 0x1234567812345678")] = "";
    // The processor does not tell an address that is not canonical.
    if (Info->si_code != SI_KERNEL)
      std::snprintf(Where, sizeof(Where), " 0x%zx", Address);
    warn(Running->describeRunningThread() + " accessed the illegal address" +
         Where);
  }
  Running->failGrid(GridOutcome::IllegalAddress);
}

static sigset_t installHandlers() {
  struct sigaction Action = {};
  Action.sa_sigaction = handleFault;
  // The handler may never return, so it must not block its signal.
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigset_t Handled;
  sigemptyset(&Handled);
  for (const int Signal : FaultSignals) {
    sigaction(Signal, &Action, &PreviousActions[Signal]);
    sigaddset(&Handled, Signal);
  }
  return Handled;
}

FaultScope::FaultScope(const Stack &SignalStack) {
  static const sigset_t Handled = installHandlers();
  stack_t Ours = {};
  Ours.ss_sp = SignalStack.Begin;
  Ours.ss_size = SignalStack.End - SignalStack.Begin;
  sigaltstack(&Ours, &PreviousStack);
  pthread_sigmask(SIG_UNBLOCK, &Handled, &PreviousMask);
}

FaultScope::~FaultScope() {
  pthread_sigmask(SIG_SETMASK, &PreviousMask, nullptr);
  sigaltstack(&PreviousStack, nullptr);
}

} // namespace cudasan::cpu::simt
