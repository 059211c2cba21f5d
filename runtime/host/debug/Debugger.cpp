#include "runtime/host/debug/Debugger.h"

#include "runtime/host/support/LogPath.h"
#include "runtime/host/support/Output.h"

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>
#include <unistd.h>

using namespace cudasan;

static std::mutex PromptMutex;
static std::atomic<int> QuietPolls;
static const Report *StoppedAt;

// Null unless the driver will write one. It outlasts static destructors.
static const std::filesystem::path *CorePath;
// Of the file that was there at start-up.
static std::optional<std::filesystem::file_time_type> OldCoreTime;

static std::filesystem::file_time_type coreTime() {
  std::error_code Missing;
  return std::filesystem::last_write_time(*CorePath, Missing);
}

void cudasan::arrangeCoreDump(Backend &Below) {
  if (options().CoreDump.empty())
    return;
  std::error_code Error;
  // The program may change its directory.
  const std::filesystem::path Path = std::filesystem::absolute(
      expandLogPath(options().CoreDump, getpid(), /*AddsPid=*/false), Error);
  if (access(Path.parent_path().c_str(), W_OK) != 0)
    return warn("coredump: cannot write in " + Path.parent_path().string() +
                ": " + std::strerror(errno));
  if (!Below.enableCoreDump(Path))
    return warn("coredump: this device cannot write a GPU core dump");
  CorePath = new std::filesystem::path(Path);
  OldCoreTime = coreTime();
}

bool cudasan::mayStopThreads() { return options().BreakOnError || CorePath; }

static bool hasDebugger() {
  std::ifstream Status("/proc/self/status");
  int Tracer = 0;
  for (std::string Word;
       Status >> Word && !(Word == "TracerPid:" && Status >> Tracer);) {
  }
  return Tracer != 0;
}

// Waits for the kernel's end. It counts polls, not time, since a debugger halts
// this thread too.
static void breakInKernel(Device &Failed) {
  constexpr std::chrono::milliseconds Poll(10);
  static std::atomic<bool> HasEnded;
  Failed.answer(abi::MailboxState::Stop);
  std::thread([&Failed] {
    Failed.context().waitUntilIdle();
    HasEnded = true;
  }).detach();
  for (int Polls = 0; Polls < 12000 && !HasEnded; ++Polls)
    std::this_thread::sleep_for(Poll);
  // A call from the prompt may have let the kernel end, and more may follow.
  while (++QuietPolls < 20)
    std::this_thread::sleep_for(Poll);
}

static void dumpCore(Device &Failed) {
  Failed.answer(abi::MailboxState::Stop);
  Failed.context().waitUntilIdle();
  if (coreTime() != OldCoreTime)
    note("the GPU core dump is in " + CorePath->string());
  else
    warn("coredump: the driver did not write " + CorePath->string() +
         "; if CUDA starts before checked code is loaded, set "
         "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 and CUDA_COREDUMP_FILE");
}

void cudasan::stopAfterReport(const Report &R, Device *Failed) {
  const bool Breaks = options().BreakOnError && hasDebugger();
  if (options().BreakOnError && !Breaks)
    note("break_on_error is set, but no debugger is attached");
  if (const std::lock_guard Lock(PromptMutex); Breaks)
    StoppedAt = &R;
  if (Breaks && Failed)
    breakInKernel(*Failed);
  else if (Breaks)
    std::raise(SIGTRAP);
  else if (Failed && CorePath)
    dumpCore(*Failed);
  PromptMutex.lock();
}

void cudasan::answerDebugger(
    const std::function<std::string(const std::optional<Region> &)> &Describe) {
  const std::lock_guard Lock(PromptMutex);
  QuietPolls = 0;
  printReport(Describe(StoppedAt ? StoppedAt->Nearest : std::nullopt));
}
