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
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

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

static Expected<int> runWithResponseFile(ArrayRef<StringRef> Argv) {
  FileRemover Remover;
  Expected<std::string> Path = createTemporary(Remover);
  if (!Path)
    return Path.takeError();

  std::string Contents;
  raw_string_ostream Stream(Contents);
  for (StringRef Word : Argv.drop_front()) {
    sys::printArg(Stream, Word, /*Quote=*/true);
    Stream << '\n';
  }
  if (std::error_code EC = sys::writeFileWithEncoding(*Path, Contents))
    return createFileError(*Path, EC);
  return runAndWait({Argv[0], "@" + *Path}, {});
}

Expected<int> execute(const Words &Command) {
  SmallVector<StringRef> Argv(Command.begin(), Command.end());
  if (!sys::commandLineFitsWithinSystemLimits(Argv[0], Argv))
    return runWithResponseFile(Argv);

  // With no process in between, signals and exit codes are Clang's own.
  Words Mutable = Command;
  SmallVector<char *> Pointers;
  for (std::string &Word : Mutable)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  execv(Pointers[0], Pointers.data());
  std::string Cause = sys::StrError();
  return createStringError("cannot run " + quote(Argv[0]) + ": " + Cause);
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
