#include "driver/support/Workspace.h"

#include "driver/support/Diagnostics.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace cudasan::driver {

static bool isIgnored(int Signal) {
  struct sigaction Action = {};
  sigaction(Signal, nullptr, &Action);
  return Action.sa_handler == SIG_IGN;
}

Workspace::Workspace() {
  // An inherited SIG_IGN would discard the child's status.
  signal(SIGCHLD, SIG_DFL);
  sigemptyset(&BlockedSignals);
  for (int Signal : {SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM})
    if (!isIgnored(Signal))
      sigaddset(&BlockedSignals, Signal);
  sigprocmask(SIG_BLOCK, &BlockedSignals, &OriginalMask);
}

Workspace::~Workspace() {
  if (!Directory.empty())
    consumeError(errorCodeToError(sys::fs::remove_directories(Directory)));
  if (PendingSignal)
    raise(PendingSignal);
  sigprocmask(SIG_SETMASK, &OriginalMask, nullptr);
}

Error Workspace::createDirectory() {
  SmallString<0> Parent;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Parent);
  // Clang may be told to work in another directory.
  if (std::error_code EC = sys::fs::make_absolute(Parent))
    return createFileError(Parent, EC);
  std::string Model = (Parent + "/cudasan-XXXXXX").str();
  if (!mkdtemp(Model.data()))
    return createStringError("cannot create a temporary directory: " +
                             sys::StrError() + "; check TMPDIR");
  Directory = std::move(Model);
  return Error::success();
}

std::string Workspace::pathOf(const Twine &Name) const {
  return (Directory + "/" + Name).str();
}

Expected<pid_t> Workspace::spawn(Words Command, Job Kind,
                                 const std::string &Log) {
  const bool IsContained = Kind == Job::Contained;
  Words Environment;
  for (char **Entry = environ; *Entry; ++Entry)
    if (!IsContained || !StringRef(*Entry).starts_with("TMPDIR="))
      Environment.emplace_back(*Entry);
  if (IsContained) {
    Environment.push_back("TMPDIR=" + Directory);
    // So that the group's orphans can be waited for.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setflags(&Attributes, IsContained ? POSIX_SPAWN_SETSIGMASK |
                                                          POSIX_SPAWN_SETPGROUP
                                                    : POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&Attributes, &OriginalMask);
  posix_spawn_file_actions_t Files;
  posix_spawn_file_actions_init(&Files);
  if (!Log.empty()) {
    posix_spawn_file_actions_addopen(&Files, STDERR_FILENO, Log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRWXU);
    posix_spawn_file_actions_adddup2(&Files, STDERR_FILENO, STDOUT_FILENO);
  }
  pid_t Child = 0;
  int Failure =
      posix_spawnp(&Child, Command[0].c_str(), &Files, &Attributes,
                   toArgv(Command).data(), toArgv(Environment).data());
  posix_spawn_file_actions_destroy(&Files);
  posix_spawnattr_destroy(&Attributes);
  if (Failure)
    return cannotRun(Command[0], Failure);
  return Child;
}

/// Returns the child's status as waitpid gives it.
int Workspace::await(pid_t Child, Job Kind) {
  const pid_t Target = Kind == Job::Contained ? -Child : Child;
  int Status = 0;
  while (waitpid(Child, &Status, WNOHANG) == 0)
    if (int Signal = 0;
        sigwait(&BlockedSignals, &Signal) == 0 && Signal != SIGCHLD) {
      kill(Target, Signal);
      WasSignalled = true;
      // A foreground child may handle the signal, so its exit status decides
      // whether this process ends.
      if (Kind == Job::Contained)
        PendingSignal = Signal;
    }
  // A compiler's own children may still be writing to the directory.
  while (PendingSignal && waitpid(Target, nullptr, 0) > 0)
    continue;
  return Status;
}

Expected<int> Workspace::run(const Words &Command, Job Kind,
                             const std::string &Log) {
  Expected<pid_t> Child = spawn(Command, Kind, Log);
  if (!Child)
    return Child.takeError();
  const int Status = await(*Child, Kind);
  if (PendingSignal)
    return createStringError("interrupted");
  ChildSignal = WIFSIGNALED(Status) ? WTERMSIG(Status) : 0;
  return ChildSignal ? 128 + ChildSignal : WEXITSTATUS(Status);
}

void Workspace::propagateChildSignal() {
  if (!PendingSignal)
    PendingSignal = ChildSignal;
}

} // namespace cudasan::driver
