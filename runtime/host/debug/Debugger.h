// Hands a failure to a debugger or a core dump, as the options break_on_error
// and coredump ask, and answers calls from the debugger's prompt.

#ifndef CUDASAN_HOST_DEBUG_DEBUGGER_H
#define CUDASAN_HOST_DEBUG_DEBUGGER_H

#include "runtime/host/events/Observer.h"

#include <filesystem>

namespace cudasan {

class Debugger final : public Observer {
public:
  // Arranges the core dump, so it must come before CUDA starts.
  explicit Debugger(Backend &Cuda);

  // Prints what Describe returns. Describe gets the object of the report that
  // the process stopped at, if any. A debugger lets the other threads run
  // during a call from its prompt, and this keeps them from ending the process.
  void answer(FunctionRef<std::string(const std::optional<Region> &)> Describe);

  void onTerminate(const Report *Cause, Device *Failed) override;

private:
  std::filesystem::file_time_type coreTime() const;
  void breakInKernel(Device &Failed);
  void dumpCore(Device &Failed);

  std::mutex PromptMutex;
  const Report *StoppedAt = nullptr;
  // Polls since the last call from the prompt.
  std::atomic<int> QuietPolls = 0;
  std::atomic<bool> HasKernelEnded = false;

  // Empty unless the driver will write a core dump.
  std::filesystem::path CorePath;
  // The time of the file that was there at start-up.
  std::filesystem::file_time_type OldCoreTime;
};

} // namespace cudasan

#endif // CUDASAN_HOST_DEBUG_DEBUGGER_H
