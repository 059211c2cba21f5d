// Starts subprocesses, through a response file where the system demands it.

#include "driver/support/Execute.h"

#include "driver/support/Diagnostics.h"
#include "driver/support/Workspace.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <unistd.h>

using namespace llvm;

namespace cudasan::driver {

/// Creates a file that is removed when \p Remover is destroyed, or on a fatal
/// signal.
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

Error writeResponseFile(const std::string &Path,
                        ArrayRef<std::string> Arguments) {
  std::string Contents;
  raw_string_ostream Stream(Contents);
  for (StringRef Word : Arguments) {
    sys::printArg(Stream, Word, /*Quote=*/true);
    Stream << '\n';
  }
  if (std::error_code EC = sys::writeFileWithEncoding(Path, Contents))
    return createFileError(Path, EC);
  return Error::success();
}

/// Returns the same command with its arguments in a response file at \p Path.
static Expected<Words> shorten(const Words &Command, const std::string &Path) {
  if (Error E = writeResponseFile(Path, ArrayRef(Command).drop_front()))
    return E;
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

Expected<int> execute(const Words &Command) {
  if (!fitsSystemLimits(Command))
    return runWithResponseFile(Command);

  // With no process in between, signals and exit codes are Clang's own.
  Words Mutable = Command;
  execv(Command[0].c_str(), toArgv(Mutable).data());
  return cannotRun(Command[0], errno);
}

Expected<Words> fitSystemLimits(const Words &Command, const std::string &Path) {
  return fitsSystemLimits(Command) ? Command : shorten(Command, Path);
}

Expected<int> executeWithDirectory(const Words &Command, const char *Variable) {
  Workspace Work;
  if (Error E = Work.createDirectory())
    return E;
  setenv(Variable, Work.directory().c_str(), /*replace=*/1);
  Expected<Words> Short = fitSystemLimits(Command, Work.pathOf("arguments"));
  if (!Short)
    return Short.takeError();
  Expected<int> Status = Work.run(*Short, Workspace::Job::Foreground);
  Work.propagateChildSignal();
  return Status;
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
