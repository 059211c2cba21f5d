// Starts subprocesses, through a response file where the system demands it.

#include "driver/Execute.h"

#include "driver/Diagnostics.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace cudasan::driver {

/// Creates a file that is removed with \p Remover, or on a fatal signal.
static Expected<std::string> createTemporary(FileRemover &Remover) {
  SmallString<0> Path;
  if (std::error_code EC = sys::fs::createTemporaryFile("cudasan", "txt", Path))
    return createStringError("cannot create a temporary file: " + EC.message() +
                             "; check TMPDIR");
  Remover.setFile(Path);
  sys::RemoveFileOnSignal(Path);
  return std::string(Path);
}

static Expected<int> runAndWait(ArrayRef<StringRef> Argv,
                                ArrayRef<std::optional<StringRef>> Redirects) {
  std::string Failure;
  int Status =
      sys::ExecuteAndWait(Argv[0], Argv, std::nullopt, Redirects,
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &Failure);
  if (Status < 0)
    return createStringError(quote(Argv[0]) + " failed: " + Failure);
  return Status;
}

static bool fitsSystemLimits(const Words &Command) {
  SmallVector<StringRef> Argv(Command.begin(), Command.end());
  return sys::commandLineFitsWithinSystemLimits(Argv[0], Argv);
}

/// Returns the same command with its arguments in a response file at \p Path.
static Expected<Words> shorten(const Words &Command, const std::string &Path) {
  std::string Contents;
  raw_string_ostream Stream(Contents);
  for (StringRef Word : drop_begin(Command)) {
    sys::printArg(Stream, Word, /*Quote=*/true);
    Stream << '\n';
  }
  if (std::error_code EC = sys::writeFileWithEncoding(Path, Contents))
    return createFileError(Path, EC);
  return Words{Command[0], "@" + Path};
}

static Expected<int> runWithResponseFile(const Words &Command) {
  FileRemover Remover;
  Expected<std::string> Path = createTemporary(Remover);
  if (!Path)
    return Path.takeError();
  Expected<Words> Short = shorten(Command, *Path);
  if (!Short)
    return Short.takeError();
  return runAndWait({Short->front(), Short->back()}, {});
}

static SmallVector<char *> toArgv(Words &Command) {
  SmallVector<char *> Pointers;
  for (std::string &Word : Command)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  return Pointers;
}

static Error cannotRun(StringRef Program, int Cause) {
  return createStringError("cannot run " + quote(Program) + ": " +
                           sys::StrError(Cause));
}

Expected<int> execute(const Words &Command) {
  if (!fitsSystemLimits(Command))
    return runWithResponseFile(Command);

  // With no process in between, signals and exit codes are Clang's own.
  Words Mutable = Command;
  execv(Command[0].c_str(), toArgv(Mutable).data());
  return cannotRun(Command[0], errno);
}

namespace {
/// While it lives, the signals that end a build wait to be asked for.
struct HeldSignals {
  HeldSignals() {
    // An inherited SIG_IGN would discard the child's status.
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&Held);
    for (int Signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM})
      sigaddset(&Held, Signal);
    sigprocmask(SIG_BLOCK, &Held, &Before);
  }
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &Before, nullptr); }

  sigset_t Held;
  sigset_t Before;
};
} // namespace

/// Returns the child's status as waitpid gives it.
static Expected<int> supervise(Words Command, const std::string &Directory,
                               const HeldSignals &Signals) {
  if (!fitsSystemLimits(Command))
    if (Error E = shorten(Command, Directory + "/arguments").moveInto(Command))
      return E;

  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&Attributes, &Signals.Before);
  pid_t Child = 0;
  int Failure = posix_spawn(&Child, Command[0].c_str(), nullptr, &Attributes,
                            toArgv(Command).data(), environ);
  posix_spawnattr_destroy(&Attributes);
  if (Failure)
    return cannotRun(Command[0], Failure);

  int Status = 0;
  while (waitpid(Child, &Status, WNOHANG) == 0)
    if (int Signal = 0;
        sigwait(&Signals.Held, &Signal) == 0 && Signal != SIGCHLD)
      kill(Child, Signal);
  return Status;
}

Expected<int> executeWithDirectory(const Words &Command, const char *Variable) {
  HeldSignals Signals;
  SmallString<0> Model;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Model);
  // Clang may be told to work in another directory.
  if (std::error_code EC = sys::fs::make_absolute(Model))
    return createFileError(Model, EC);
  std::string Directory = (Model + "/cudasan-XXXXXX").str();
  if (!mkdtemp(Directory.data()))
    return createStringError("cannot create a temporary directory: " +
                             sys::StrError() + "; check TMPDIR");
  setenv(Variable, Directory.c_str(), /*replace=*/1);

  Expected<int> Status = supervise(Command, Directory, Signals);
  consumeError(errorCodeToError(sys::fs::remove_directories(Directory)));
  if (!Status)
    return Status;
  if (WIFEXITED(*Status))
    return WEXITSTATUS(*Status);
  // A held signal takes effect on return. The code is a shell's, in case this
  // process ignores it.
  raise(WTERMSIG(*Status));
  return 128 + WTERMSIG(*Status);
}

Expected<std::string> capture(const Words &Command) {
  FileRemover OutRemover;
  FileRemover ErrRemover;
  Expected<std::string> Out = createTemporary(OutRemover);
  if (!Out)
    return Out.takeError();
  Expected<std::string> Err = createTemporary(ErrRemover);
  if (!Err)
    return Err.takeError();

  SmallVector<StringRef> Argv(Command.begin(), Command.end());
  Expected<int> Status =
      runAndWait(Argv, {StringRef(), StringRef(*Out), StringRef(*Err)});
  if (!Status)
    return Status.takeError();

  const std::string &Path = *Status == 0 ? *Out : *Err;
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  StringRef Text = (*Buffer)->getBuffer();
  if (*Status == 0)
    return Text.str();
  if (Text.empty())
    return createStringError("exit code " + Twine(*Status));
  return createStringError(Text.split('\n').first);
}

} // namespace cudasan::driver
