#include "runtime/host/process/Process.h"

#include "runtime/host/intercept/cudart/ApiErrors.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/SavedRun.h"

#include <csignal>
#include <thread>
#include <unistd.h>
#include <utility>

using namespace cudasan;

// A forked child has neither the watcher nor a usable CUDA context.
static std::atomic<pid_t> Owner;

Sanitizer &cudasan::sanitizer() {
  static Sanitizer *const Instance = [] {
    options();
    Owner = getpid();
    return new Sanitizer(chooseBackend());
  }();
  return *Instance;
}

[[noreturn]] static void watchMailboxes() {
  while (true) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    sanitizer().reportDeviceFaults();
    sanitizer().reporter().printOverdue();
  }
}

// Set in the exiting thread, whose later destructors may launch more kernels.
static thread_local bool HasAwaitedLastKernels;

template <void (Sanitizer::*Await)()> static void awaitAtExit() {
  std::atexit([] {
    if (Owner != getpid())
      return;
    (sanitizer().*Await)();
    HasAwaitedLastKernels = true;
  });
}

void cudasan::startWatching() {
  if (std::exchange(HasAwaitedLastKernels, false))
    awaitAtExit<&Sanitizer::awaitLastKernels>();
  static std::once_flag Started;
  std::call_once(Started, [] {
    Owner = getpid();
    // The program's signals belong to the program's threads.
    sigset_t All, Previous;
    sigfillset(&All);
    pthread_sigmask(SIG_SETMASK, &All, &Previous);
    std::thread(watchMailboxes).detach();
    pthread_sigmask(SIG_SETMASK, &Previous, nullptr);
    awaitAtExit<&Sanitizer::finishKernels>();
  });
}

// This runs after the program's static destructors, which may free memory.
__attribute__((destructor)) static void finishProcess() {
  if (Owner == getpid()) {
    warnOfUnreadLaunchErrors();
    sanitizer().finishProcess();
  }
  saved::exiting();
}
