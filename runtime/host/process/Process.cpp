#include "runtime/host/process/Process.h"

#include "runtime/host/backend/ChooseBackend.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"

#include <csignal>
#include <thread>
#include <unistd.h>
#include <utility>

using namespace cudasan;

// A forked child has neither the watcher nor a usable CUDA context.
static std::atomic<pid_t> Owner;
static bool WasForkedInUse;

bool cudasan::isForkedChild() { return WasForkedInUse; }

Sanitizer &cudasan::sanitizer() {
  static Sanitizer *const Instance = [] {
    options();
    Owner = getpid();
    auto *Created = new Sanitizer(chooseBackend());
    Created->addRegisteredObservers();
    return Created;
  }();
  return *Instance;
}

[[noreturn]] static void watchMailboxes() {
  while (true) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    sanitizer().Faults.reportDeviceFaults();
    sanitizer().Reports.printOverdue();
  }
}

// Set in the exiting thread once it has awaited its kernels. If a later
// destructor launches another, that needs a new exit handler.
static thread_local bool HasAwaitedLastKernels;

template <void (Teardown::*Await)()> static void awaitAtExit() {
  std::atexit([] {
    if (Owner != getpid())
      return;
    (sanitizer().Exit.*Await)();
    HasAwaitedLastKernels = true;
  });
}

void cudasan::startWatching() {
  if (std::exchange(HasAwaitedLastKernels, false))
    awaitAtExit<&Teardown::awaitLastKernels>();
  static std::once_flag Started;
  std::call_once(Started, [] {
    Owner = getpid();
    pthread_atfork(nullptr, nullptr, [] { WasForkedInUse = true; });
    // The program's signals belong to the program's threads.
    sigset_t All, Previous;
    sigfillset(&All);
    pthread_sigmask(SIG_SETMASK, &All, &Previous);
    std::thread(watchMailboxes).detach();
    pthread_sigmask(SIG_SETMASK, &Previous, nullptr);
    awaitAtExit<&Teardown::finishDevices>();
  });
}

// This runs after the program's static destructors, which may free memory.
__attribute__((destructor)) static void finishProcess() {
  if (Owner == getpid())
    sanitizer().Exit.finishProcess();
  saved::exiting();
}
