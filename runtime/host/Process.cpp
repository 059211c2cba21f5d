#include "runtime/host/Process.h"

#include "runtime/host/Output.h"

#include <csignal>
#include <thread>
#include <unistd.h>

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

void cudasan::startWatching() {
  static std::once_flag Started;
  std::call_once(Started, [] {
    Owner = getpid();
    // The program's signals belong to the program's threads.
    sigset_t All, Previous;
    sigfillset(&All);
    pthread_sigmask(SIG_SETMASK, &All, &Previous);
    std::thread(watchMailboxes).detach();
    pthread_sigmask(SIG_SETMASK, &Previous, nullptr);
    std::atexit([] {
      if (Owner == getpid())
        sanitizer().finishKernels();
    });
  });
}

// This runs after the program's static destructors, which may free memory.
__attribute__((destructor)) static void finishProcess() {
  if (Owner == getpid())
    sanitizer().finishProcess();
}

static const char *whyNoGpu(cudaError_t Result) {
  switch (Result) {
  case cudaErrorNoDevice:
    return "the NVIDIA driver sees no device; check CUDA_VISIBLE_DEVICES";
  case cudaErrorInsufficientDriver:
    return "the NVIDIA driver is missing, or older than CUDA 13 needs";
  case cudaErrorStubLibrary:
    return "libcuda.so.1 is the toolkit's stub, not the NVIDIA driver";
  case cudaErrorSystemDriverMismatch:
    return "the NVIDIA driver's library and kernel module differ in version";
  default:
    return nullptr;
  }
}

void cudasan::observeResult(cudaError_t Result) {
  if (Result == cudaSuccess)
    return;
  if (const char *Reason = whyNoGpu(Result); Reason && options().RequireGpu)
    fatal(
        std::string("no usable GPU: ") + Reason +
        ". Run `cudasan doctor`, build with -fcudasan-device=cpu to run "
        "kernels on the CPU, or set CUDASAN_OPTIONS=require_gpu=0 to go on "
        "unchecked.");
  sanitizer().reportDeviceFaults();
  static std::atomic_flag Warned;
  if ((Result == cudaErrorIllegalAddress ||
       Result == cudaErrorMisalignedAddress) &&
      !Warned.test_and_set())
    warn("a kernel faulted at an access that has no check; compile with "
         "-Rpass-missed=cudasan to list such accesses");
}
