#include "runtime/host/Debugger.h"

#include "runtime/host/LogPath.h"
#include "runtime/host/Output.h"

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>
#include <unistd.h>

using namespace cudasan;

static std::mutex PromptMutex;
static const Report *StoppedAt;

std::string cudasan::arrangeCoreDump(BackendContext &Context) {
  if (options().CoreDump.empty())
    return "";
  std::error_code Error;
  // The program may change its directory.
  const std::filesystem::path Path = std::filesystem::absolute(
      expandLogPath(options().CoreDump, getpid(), /*AddsPid=*/false), Error);
  if (access(Path.parent_path().c_str(), W_OK) != 0)
    warn("coredump: cannot write in " + Path.parent_path().string() + ": " +
         std::strerror(errno));
  else if (!Context.enableCoreDump(Path))
    warn("coredump: this device cannot write a GPU core dump");
  else
    return Path;
  return "";
}

static bool hasDebugger() {
  std::ifstream Status("/proc/self/status");
  int Tracer = 0;
  for (std::string Word;
       Status >> Word && !(Word == "TracerPid:" && Status >> Tracer);) {
  }
  return Tracer != 0;
}

// It counts polls, not time, since a debugger halts this thread too. The bound
// is for one that does not know the GPU, under which the kernel just dies.
static void breakInKernel(Device &Failed) {
  constexpr std::chrono::milliseconds Poll(10);
  Failed.answer(abi::MailboxState::Break);
  for (int Polls = 0; Polls < 1000 && !Failed.hasResumed(); ++Polls)
    std::this_thread::sleep_for(Poll);
  std::this_thread::sleep_for(10 * Poll);
}

static void dumpCore(Device &Failed) {
  Failed.answer(abi::MailboxState::Trap);
  Failed.context().waitUntilIdle();
  if (access(Failed.coreDumpPath().c_str(), R_OK) == 0)
    note("the GPU core dump is in " + Failed.coreDumpPath());
  else
    warn("coredump: the driver did not write " + Failed.coreDumpPath());
}

void cudasan::stopAfterReport(const Report &R, Device *Failed) {
  const bool Breaks = options().BreakOnError && hasDebugger();
  if (options().BreakOnError && !Breaks)
    note("break_on_error is set, but no debugger is attached");
  if (const std::lock_guard Lock(PromptMutex); Breaks)
    StoppedAt = &R;
  // A probe's fault has stopped the debugger already.
  if (Breaks && Failed && Failed->record().Kind == abi::Fault::Unmapped &&
      Failed->record().Address >= abi::NullPageSize)
    return;
  if (Breaks && Failed)
    breakInKernel(*Failed);
  else if (Breaks)
    std::raise(SIGTRAP);
  else if (Failed && !Failed->coreDumpPath().empty())
    dumpCore(*Failed);
  PromptMutex.lock();
}

void cudasan::answerDebugger(
    const std::function<std::string(const std::optional<Region> &)> &Describe) {
  const std::lock_guard Lock(PromptMutex);
  printReport(Describe(StoppedAt ? StoppedAt->Nearest : std::nullopt));
}
