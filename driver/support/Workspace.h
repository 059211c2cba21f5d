// A private directory for the subprocesses of one command. It is removed
// however the command ends, short of SIGKILL.

#ifndef CUDASAN_DRIVER_SUPPORT_WORKSPACE_H
#define CUDASAN_DRIVER_SUPPORT_WORKSPACE_H

#include "driver/support/Words.h"

#include "llvm/Support/Error.h"

#include <csignal>
#include <string>

namespace cudasan::driver {

/// While a Workspace exists, the signals that end a build are passed on to the
/// running child. They end this process only after the directory has been
/// removed.
class Workspace {
public:
  enum class Job : uint8_t {
    /// The child shares this process's group, and so may read the terminal.
    Foreground,
    /// The child has its own process group, so that signals reach its children
    /// too. Its TMPDIR is the workspace.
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
  void propagateChildSignal();

private:
  llvm::Expected<pid_t> spawn(Words Command, Job Kind, const std::string &Log);
  int await(pid_t Child, Job Kind);

  std::string Directory;
  sigset_t BlockedSignals;
  sigset_t OriginalMask;
  /// The signal that the destructor raises, if any.
  int PendingSignal = 0;
  /// The signal that ended the last child, if any.
  int ChildSignal = 0;
  bool WasSignalled = false;
};

} // namespace cudasan::driver

#endif // CUDASAN_DRIVER_SUPPORT_WORKSPACE_H
