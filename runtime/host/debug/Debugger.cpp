#include "runtime/host/debug/Debugger.h"

#include "runtime/host/support/LogPath.h"
#include "runtime/host/support/Output.h"

#include <csignal>
#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fstream>
#include <thread>
#include <unistd.h>

using namespace cudasan;

std::filesystem::file_time_type Debugger::coreTime() const {
  std::error_code Missing;
  return std::filesystem::last_write_time(CorePath, Missing);
}

Debugger::Debugger(Backend &Cuda) {
  if (options().CoreDump.empty())
    return;
  std::error_code Error;
  // The program may change its directory.
  const std::filesystem::path Path = std::filesystem::absolute(
      expandLogPath(options().CoreDump, getpid(), /*AddsPid=*/false), Error);
  if (access(Path.parent_path().c_str(), W_OK) != 0) {
    warn("coredump: cannot write in " + Path.parent_path().string() + ": " +
         std::strerror(errno));
  } else if (!Cuda.enableCoreDump(Path)) {
    warn("coredump: this device cannot write a GPU core dump");
  } else {
    CorePath = Path;
    OldCoreTime = coreTime();
    expectCoreDump();
  }
}

static bool hasDebugger() {
  std::ifstream Status("/proc/self/status");
  int Tracer = 0;
  for (std::string Word;
       Status >> Word && !(Word == "TracerPid:" && Status >> Tracer);) {
  }
  return Tracer != 0;
}

// Waits for the kernel to end. The wait counts polls, not time, since a
// debugger halts this thread too.
void Debugger::breakInKernel(Device &Failed) {
  constexpr std::chrono::milliseconds Poll(10);
  Failed.mailbox().answer(abi::MailboxState::Stop);
  std::thread([this, &Failed] {
    Failed.context().waitUntilIdle();
    HasKernelEnded = true;
  }).detach();
  for (int Polls = 0; Polls < 12000 && !HasKernelEnded; ++Polls)
    std::this_thread::sleep_for(Poll);
  // A call from the prompt may have let the kernel end, and more may follow.
  while (++QuietPolls < 20)
    std::this_thread::sleep_for(Poll);
}

// The driver writes the ELF header first, and the section headers last.
static bool isWhole(const std::filesystem::path &Core) {
  std::ifstream File(Core, std::ios::binary);
  Elf64_Ehdr Header = {};
  File.read(reinterpret_cast<char *>(&Header), sizeof Header);
  return File.seekg(0, std::ios::end) &&
         uint64_t(File.tellg()) >=
             Header.e_shoff + uint64_t(Header.e_shnum) * Header.e_shentsize;
}

void Debugger::dumpCore(Device &Failed) {
  Failed.mailbox().answer(abi::MailboxState::Stop);
  Failed.context().waitUntilIdle();
  if (coreTime() == OldCoreTime)
    return warn("coredump: the driver did not write " + CorePath.string() +
                "; if CUDA starts before checked code is loaded, set "
                "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 and CUDA_COREDUMP_FILE");
  if (!isWhole(CorePath))
    return warn("coredump: the driver did not finish " + CorePath.string());
  note("the GPU core dump is in " + CorePath.string());
}

void Debugger::onTerminate(const Report *Cause, Device *Failed) {
  if (!Cause)
    return;
  const bool Breaks = options().BreakOnError && hasDebugger();
  if (options().BreakOnError && !Breaks)
    note("break_on_error is set, but no debugger is attached");
  if (const std::lock_guard Lock(PromptMutex); Breaks)
    StoppedAt = Cause;
  if (Breaks && Failed)
    breakInKernel(*Failed);
  else if (Breaks)
    std::raise(SIGTRAP);
  else if (Failed && !CorePath.empty())
    dumpCore(*Failed);
  // Lets a call from the prompt finish, and blocks any later one.
  PromptMutex.lock();
}

void Debugger::answer(
    FunctionRef<std::string(const std::optional<Region> &)> Describe) {
  const std::lock_guard Lock(PromptMutex);
  QuietPolls = 0;
  printReport(Describe(StoppedAt ? StoppedAt->Nearest : std::nullopt));
}
