// A private directory for the subprocesses of one command. It is removed
// however the command ends, short of SIGKILL.

#ifndef CUDASAN_DRIVER_SUPPORT_WORKSPACE_H
#define CUDASAN_DRIVER_SUPPORT_WORKSPACE_H

#include "driver/support/Words.h"

#include "llvm/Support/Error.h"

#include <csignal>
#include <string>

namespace cudasan::driver {

/// While one lives, the signals that end a build are passed on to the running
/// child. They end this process only once the directory is gone.
class Workspace {
public:
  enum class Job : uint8_t {
    /// Shares this process's group, and so may read the terminal.
    Foreground,
    /// Has a group of its own, which signals reach as a whole, and keeps its
    /// temporary files in the directory.
    Contained,
  };

  Workspace();
  ~Workspace();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;

  llvm::Error createDirectory();
  [[nodiscard]] const std::string &directory() const { return Directory; }
  [[nodiscard]] std::string pathOf(const llvm::Twine &Name) const;

  /// Returns the exit code as a shell would. Standard output and error go to
  /// the file \p Log, if one is named. Fails if this process was interrupted.
  llvm::Expected<int> run(const Words &Command, Job Kind,
                          const std::string &Log = "");

  /// Whether a signal was passed on to a child.
  [[nodiscard]] bool wasSignalled() const { return WasSignalled; }

  /// Makes this process end by the signal that ended the last child, if any.
  void shareLastSignal();

private:
  llvm::Expected<pid_t> spawn(Words Command, Job Kind, const std::string &Log);
  int await(pid_t Child, Job Kind);

  std::string Directory;
  sigset_t Held;
  sigset_t Before;
  int Interruption = 0;
  int LastSignal = 0;
  bool WasSignalled = false;
};

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_SUPPORT_WORKSPACE_H
