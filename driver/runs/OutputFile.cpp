// Not llvm::writeToOutput, which aborts on a full disk and would rename a file
// over /dev/stdout.

#include "driver/runs/OutputFile.h"

#include "driver/support/Diagnostics.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cudasan::driver {

static Error cannotWrite(StringRef Path, std::error_code EC) {
  if (!EC)
    return Error::success();
  return createStringError("cannot write " + quote(Path) + ": " + EC.message());
}

static bool isWrittenInPlace(const std::string &Path) {
  sys::fs::file_status Status;
  return Path == "-" || (!sys::fs::status(Path, Status, /*follow=*/false) &&
                         !sys::fs::is_regular_file(Status));
}

static Expected<sys::fs::TempFile> createBeside(const std::string &Path) {
  const StringRef Parent = sys::path::parent_path(Path);
  auto File = sys::fs::TempFile::create((Parent.empty() ? "." : Parent) +
                                        "/.cudasan-%%%%%%%%");
  if (!File)
    return cannotWrite(Path, errorToErrorCode(File.takeError()));
  return File;
}

Error prepareOutput(const std::string &Path) {
  if (sys::fs::is_directory(Path))
    return cannotWrite(Path, std::make_error_code(std::errc::is_a_directory));
  if (isWrittenInPlace(Path))
    return Error::success();
  if (const StringRef Parent = sys::path::parent_path(Path); !Parent.empty())
    if (const std::error_code EC = sys::fs::create_directories(Parent))
      return cannotWrite(Path, EC);
  Expected<sys::fs::TempFile> Trial = createBeside(Path);
  return Trial ? Trial->discard() : Trial.takeError();
}

static std::error_code fill(raw_fd_ostream &Out,
                            function_ref<void(raw_ostream &)> Write) {
  Out.SetBufferSize(1 << 16);
  Write(Out);
  Out.flush();
  const std::error_code EC = Out.error();
  Out.clear_error();
  return EC;
}

Error writeAtomically(const std::string &Path,
                      function_ref<void(raw_ostream &)> Write) {
  if (isWrittenInPlace(Path)) {
    std::error_code EC;
    raw_fd_ostream Out(Path, EC);
    return cannotWrite(Path, EC ? EC : fill(Out, Write));
  }
  Expected<sys::fs::TempFile> File = createBeside(Path);
  if (!File)
    return File.takeError();
  raw_fd_ostream Out(File->FD, /*shouldClose=*/false);
  if (const std::error_code EC = fill(Out, Write))
    return joinErrors(cannotWrite(Path, EC), File->discard());
  return cannotWrite(Path, errorToErrorCode(File->keep(Path)));
}

} // namespace cudasan::driver
